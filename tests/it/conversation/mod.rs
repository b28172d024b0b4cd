mod history;
mod recorded_streams;
mod saving;
mod streams;
mod turns;
mod waiting;
