//! The integration tests: a module for each behaviour, in one binary so that they link once.

mod support;

mod arguments;
mod bare_loop;
mod composing;
mod config;
mod conversation;
mod examples;
mod formats;
mod guards;
mod guided;
mod import;
mod import_forms;
mod log_file;
mod log_format;
mod markup;
mod order;
mod outcomes;
mod own_fields;
mod plain_tool;
mod privacy;
mod progress;
mod prompt;
mod properties;
mod recorded_responses;
mod recording;
mod replies;
mod respond;
mod safety;
mod schemas;
mod state;
mod templates;
mod warnings;

#[cfg(feature = "compare")]
mod comparing;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "mcp")]
mod mcp_client;
#[cfg(feature = "mcp")]
mod mcp_streams;

// These need the binary, or share its scripted server.
#[cfg(feature = "cli")]
mod cli;
