//! Inlines, simplifies and restricts JSON Schema, and checks a value against it.

mod dialect;
mod inline;
mod misfit;
mod restrict;
mod signature;
mod simplify;

pub(crate) use dialect::Dialect;
pub(crate) use inline::inline;
pub use misfit::Fit;
pub(crate) use misfit::misfit;
pub use misfit::misfit_of_arguments;
pub(crate) use restrict::restrict;
pub(crate) use signature::signature;
pub(crate) use simplify::simplify;
