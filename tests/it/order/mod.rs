mod asked_thoughts;
mod later_guards;
mod require;
mod same;
