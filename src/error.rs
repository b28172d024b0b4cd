//! The crate's one error type.

use std::{fmt, io, panic::AssertUnwindSafe};

/// A `Result` whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A bad option, file, template or tool, or a provider's response that cannot be acted on.
///
/// A mistake in a model's call is never an `Error`. It becomes a [`Reply`](crate::Reply) that tells
/// the model how to go on.
///
/// The message says all that a person needs. Where another library found the fault, its error is
/// the [`source`](std::error::Error::source).
///
/// ```
/// use reasoning_toolkit::{ErrorKind, ReasoningOptions, create_reasoning_tools};
///
/// let error = create_reasoning_tools(ReasoningOptions::default().think_name("2think")).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Tool);
/// ```
pub struct Error {
    kind: ErrorKind,
    place: Place,
    message: String,
    /// Never changed once set, so a panic cannot leave it broken.
    source: Option<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or stream could not be opened, read or written.
    Io,
    /// A file's encoding, syntax or content is wrong.
    Parse,
    /// An option has a bad value, or contradicts another.
    Options,
    /// A tool's name, description or schema is unusable, or its name is taken.
    Tool,
    /// A template does not compile or render.
    Template,
    /// A few-shot example is incomplete.
    Example,
    /// A provider's format cannot express what was asked for, or a response is not in it.
    Format,
    /// The provider sent an error that has no kind of its own, or could not finish its response.
    Provider,
    /// The response was cut off, as at the limit of tokens.
    Truncated,
    /// The model or a content filter refused to respond.
    Refused,
    /// The response holds neither text nor a call.
    Empty,
    /// The model wrote a call that the server could not parse, or left one in its text.
    MalformedCall,
    /// The model had to answer, after a guard's [`Signal`](crate::Signal) or in its last turn, and
    /// did not. A signal is the error's source.
    Stuck,
    /// A [`Conversation`](crate::Conversation) cannot do that now, as while a call waits for you.
    OutOfOrder,
    /// The provider refused the request as too long for the model's context, or for the account's limit for one minute.
    ContextFull,
    /// The provider wants fewer requests. The same one may pass after a short wait.
    RateLimited,
    /// The account has reached a spend limit or a daily quota, which no short wait lifts.
    OutOfQuota,
}

#[derive(Default)]
struct Place {
    file: Option<String>,
    line: Option<usize>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, place: Place::default(), message: message.into(), source: None }
    }

    pub(crate) fn io(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string()).caused_by(error)
    }

    pub(crate) fn empty_response() -> Self {
        Self::new(ErrorKind::Empty, "the model gave neither text nor a call")
    }

    pub(crate) fn call_as_text() -> Self {
        Self::new(ErrorKind::MalformedCall, "the model wrote a call as text")
    }

    pub(crate) fn caused_by(
        mut self,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.source = Some(AssertUnwindSafe(Box::new(cause)));
        self
    }

    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.place.file = Some(file.to_string());
        self
    }

    pub(crate) fn at_line(mut self, line: impl Into<Option<usize>>) -> Self {
        self.place.line = line.into();
        self
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or template that holds the mistake.
    pub fn file(&self) -> Option<&str> {
        self.place.file.as_deref()
    }

    /// The line of the mistake, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.place.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.place, self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_ref()?.0.as_ref())
    }
}

// `main` and `unwrap` print this form, so it reads like a message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: "),
            (Some(file), None) => write!(f, "{file}: "),
            (None, Some(line)) => write!(f, "line {line}: "),
            (None, None) => Ok(()),
        }
    }
}
