mod history;
mod recorded_streams;
mod saving;
pub mod streams;
mod turns;
mod waiting;
