//! Inlines, simplifies and restricts JSON Schema, and checks a value against it.

mod bounds;
mod dialect;
mod inline;
mod loosen;
mod mend;
mod misfit;
mod restrict;
mod signature;
mod simplify;
mod subschemas;

pub(crate) use dialect::Dialect;
pub(crate) use inline::inline;
pub(crate) use loosen::{flatten_top, loosen_for_grammar, odd_fields_as_text};
pub(crate) use mend::{Fitted, fit_arguments};
pub use misfit::Fit;
pub(crate) use misfit::misfit;
#[cfg(feature = "cli")]
pub use misfit::misfit_of_arguments;
pub(crate) use restrict::restrict;
pub(crate) use signature::signature;
pub(crate) use simplify::simplify;
