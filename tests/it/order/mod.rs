mod asked_thoughts;
mod require;
