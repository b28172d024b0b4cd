//! Inlines, simplifies and restricts JSON Schema, and checks a value against it.

mod dialect;
mod inline;
mod misfit;
mod restrict;
mod simplify;

pub(crate) use dialect::Dialect;
pub(crate) use inline::inline;
pub(crate) use misfit::misfit;
pub(crate) use restrict::restrict;
pub(crate) use simplify::simplify;
