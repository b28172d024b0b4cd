//! Inlines, simplifies and restricts JSON Schema.

mod dialect;
mod inline;
mod restrict;
mod simplify;

pub(crate) use dialect::Dialect;
pub(crate) use inline::inline;
pub(crate) use restrict::restrict;
pub(crate) use simplify::simplify;
