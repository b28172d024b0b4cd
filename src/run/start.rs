//! The ways in which a toolset starts a run.

use super::Run;
use crate::{
    toolset::Toolset,
    trace::{Event, Origin},
};

impl Toolset {
    /// Starts a conversation, under a new random id.
    pub fn start_run(&self) -> Run {
        self.start_run_with_id(Origin::generate_run_id())
    }

    /// Starts a conversation under an id of your own.
    pub fn start_run_with_id(&self, id: impl Into<String>) -> Run {
        Run::new(self.clone(), id.into())
    }

    /// Rebuilds the run `id`, guards included, so that another process can carry on with it.
    ///
    /// Events of other runs are passed over, and no event goes to a sink again. The guards can only
    /// know what the events say, so give all of them. A repeat goes unnoticed if the earlier
    /// thought was redacted or stored without its text.
    /// Store them with a sink, as a long run drops its oldest from memory.
    ///
    /// ```
    /// use reasoning_toolkit::{LogFile, LogReader, Result, Toolset};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("runs.jsonl");
    ///
    /// let tools = Toolset::builder().sink(LogFile::open(&path)?).build()?;
    /// let run = tools.start_run_with_id("ticket-7");
    /// run.record_user_message("Where is my order?");
    ///
    /// let stored = LogReader::open(&path)?.collect::<Result<Vec<_>>>()?;
    /// let resumed = tools.resume_run("ticket-7", stored);
    /// assert_eq!(resumed.events(), run.events());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resume_run(
        &self,
        id: impl Into<String>,
        events: impl IntoIterator<Item = Event>,
    ) -> Run {
        let run = self.start_run_with_id(id);
        run.restore(events);
        run
    }
}
