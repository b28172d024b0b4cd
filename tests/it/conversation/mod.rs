mod history;
pub mod lasting;
mod odd_replies;
mod recorded_streams;
mod saving;
pub mod streams;
mod turns;
mod typed_answers;
mod waiting;
