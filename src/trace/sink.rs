//! Where a run's events also go.

use std::{fmt, io, sync::Arc};

use super::{
    event::Event,
    filter::{Detail, Filter},
};

/// Somewhere that a run's events also go. Any `Fn(&Event)` is one.
///
/// A sink sees each event of a run in order, before the call's reply is returned. It runs on the
/// caller's thread, so hand slow work to a channel. It may use the run, which
/// [`Run::watch`](crate::Run::watch) hands it. What it records there reaches the sinks next.
///
/// ```
/// use reasoning_toolkit::{Detail, Event, Sink, Toolset};
///
/// let live = |event: &Event| {
///     if let Some(step) = event.step() {
///         eprintln!("… {}", step.title());
///     }
/// };
/// let tools = Toolset::builder()
///     .sink(live.detail(Detail::Titles).redact(|text| text.replace("hunter2", "***")))
///     .build()?;
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
pub trait Sink: Send + Sync + 'static {
    /// Takes one event. A failure does not stop the agent: it goes to
    /// [`on_sink_error`](crate::ToolsetBuilder::on_sink_error).
    fn record(&self, event: &Event) -> io::Result<()>;

    /// Hears that a call has passed the guards and starts, as for a display of progress.
    ///
    /// The event is of the kind [`Started`](crate::EventKind::Started). It is not kept, so it has
    /// the id 0. [`Run::on_call_start`](crate::Run::on_call_start) takes a closure for this.
    fn call_started(&self, _event: &Event) {}

    /// Sets how much text this sink sees. The last setting wins.
    fn detail(self, detail: Detail) -> FilteredSink
    where
        Self: Sized,
    {
        FilteredSink::new(self).detail(detail)
    }

    /// Passes every text through `redact` before this sink sees it.
    ///
    /// A text with JSON's escapes is passed again with them decoded, and JSON stays valid. Chained
    /// functions run in order, each on what the last one left. So patterns that can overlap belong
    /// in one function, lest the first spoil the second's match.
    fn redact(self, redact: impl Fn(&str) -> String + Send + Sync + 'static) -> FilteredSink
    where
        Self: Sized,
    {
        FilteredSink::new(self).redact(redact)
    }
}

impl<F: Fn(&Event) + Send + Sync + 'static> Sink for F {
    fn record(&self, event: &Event) -> io::Result<()> {
        self(event);
        Ok(())
    }
}

/// Lets several toolsets or runs share one sink.
impl<S: Sink + ?Sized> Sink for Arc<S> {
    fn record(&self, event: &Event) -> io::Result<()> {
        S::record(self, event)
    }

    fn call_started(&self, event: &Event) {
        S::call_started(self, event);
    }
}

/// A sink behind a level of [`detail`](Sink::detail) and [`redact`](Sink::redact) functions.
pub struct FilteredSink {
    sink: Box<dyn Sink>,
    filter: Filter,
}

impl FilteredSink {
    fn new(sink: impl Sink) -> Self {
        Self { sink: Box::new(sink), filter: Filter::default() }
    }
}

impl Sink for FilteredSink {
    fn record(&self, event: &Event) -> io::Result<()> {
        self.sink.record(&self.filter.apply(event))
    }

    fn call_started(&self, event: &Event) {
        self.sink.call_started(&self.filter.apply(event));
    }

    fn detail(mut self, detail: Detail) -> Self {
        self.filter.detail = detail;
        self
    }

    fn redact(mut self, redact: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.filter.redactions.push(Box::new(redact));
        self
    }
}

impl fmt::Debug for FilteredSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FilteredSink").field("detail", &self.filter.detail).finish_non_exhaustive()
    }
}
