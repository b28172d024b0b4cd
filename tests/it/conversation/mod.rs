mod history;
pub mod lasting;
mod recorded_streams;
mod saving;
pub mod streams;
mod turns;
mod typed_answers;
mod waiting;
