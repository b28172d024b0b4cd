//! Streams the records of a large file: JSON Lines, a JSON array, or indented objects in a row.

use std::{
    fmt,
    io::{self, Cursor, Read},
};

use serde::de::DeserializeOwned;

use super::{
    BYTE_ORDER_MARK,
    decode::{Utf8, to_utf8},
    json_error,
    json_text::{Scanner, mend_surrogates},
};
use crate::error::{Error, ErrorKind, Result};

const MAX_RECORD_MEBIBYTES: usize = 64;
const MAX_RECORD_BYTES: usize = MAX_RECORD_MEBIBYTES << 20;
const MAX_START_BYTES: u64 = 64 * 1024;

pub(crate) struct Records<'a> {
    name: String,
    /// `None` once reading has failed, so that the failure is reported once.
    source: Option<Utf8<'a>>,
    splitter: Splitter,
}

impl<'a> Records<'a> {
    pub fn new(name: String, source: impl Read + Send + 'a) -> Result<Self> {
        let failed = |error| Error::io(error).in_file(&name);
        let mut source = to_utf8(source).map_err(failed)?;
        let start = read_start(&mut source).map_err(failed)?;
        let splitter = Splitter::new(&start);
        Ok(Self { name, source: Some(Box::new(Cursor::new(start).chain(source))), splitter })
    }

    /// The next record. After one that cannot be read, the following ones still can.
    pub fn next<T: DeserializeOwned>(&mut self) -> Option<Result<T>> {
        let parsed = match self.fill_record() {
            Ok(false) => return None,
            Ok(true) => self.parse_record(),
            Err(error) => {
                self.source = None;
                Err(Error::io(error).at_line(self.splitter.line))
            }
        };
        Some(parsed.map_err(|error| error.in_file(&self.name)))
    }

    /// An error about the record that was read last.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Parse, message).in_file(&self.name).at_line(self.splitter.record_line)
    }

    /// The line on which the last record starts.
    pub fn record_line(&self) -> usize {
        self.splitter.record_line
    }

    /// How many top-level arrays have begun. Records of one array have the same number.
    pub fn array_number(&self) -> u64 {
        self.splitter.arrays
    }

    fn fill_record(&mut self) -> io::Result<bool> {
        let Some(source) = &mut self.source else { return Ok(false) };
        self.splitter.record.clear();
        loop {
            let chunk = source.fill_buf()?;
            if chunk.is_empty() {
                return Ok(!self.splitter.record.is_empty());
            }
            let end = chunk.iter().position(|&byte| self.splitter.push(byte));
            let used = end.map_or(chunk.len(), |end| end + 1);
            source.consume(used);
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    fn parse_record<T: DeserializeOwned>(&self) -> Result<T> {
        let record = &self.splitter.record;
        if record.len() > MAX_RECORD_BYTES {
            return Err(self.error(format!("the record is larger than {MAX_RECORD_MEBIBYTES} MiB")));
        }
        // A record that ends in the middle of a character goes on, to be reported as cut off.
        if str::from_utf8(record).is_err_and(|error| error.error_len().is_some()) {
            return Err(self.error(
                "the text is not UTF-8; save it as UTF-8, or unpack it if it is compressed",
            ));
        }
        serde_json::from_slice(&mend_surrogates(record)).map_err(|error| {
            json_error(error, &String::from_utf8_lossy(record), self.splitter.record_line)
        })
    }
}

impl fmt::Debug for Records<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.splitter.line)
    }
}

/// Reads up to the second byte that is not white space, which tells the layout of the records.
fn read_start(source: &mut Utf8<'_>) -> io::Result<Vec<u8>> {
    let (mut start, mut visible) = (Vec::new(), 0);
    for byte in source.take(MAX_START_BYTES).bytes() {
        let byte = byte?;
        start.push(byte);
        visible += usize::from(!byte.is_ascii_whitespace());
        if visible == 2 {
            break;
        }
    }
    Ok(start)
}

/// Finds where each record ends.
struct Splitter {
    /// Set when records span lines. Otherwise a line is a record, so a torn one spoils no other.
    brackets: Option<Scanner>,
    record: Vec<u8>,
    record_line: usize,
    line: usize,
    previous: u8,
    arrays: u64,
    /// Set while the rest of an oversized line goes by.
    skipping: bool,
}

impl Splitter {
    fn new(start: &[u8]) -> Self {
        let spans_lines = match start.trim_ascii_start() {
            [b'[', ..] => true,
            [b'{', rest @ ..] if rest.starts_with(b"\n") || rest.starts_with(b"\r") => {
                rest.trim_ascii_start().starts_with(b"\"")
            }
            _ => false,
        };
        let brackets = spans_lines.then(Scanner::default);
        Self {
            brackets,
            record: Vec::new(),
            record_line: 1,
            line: 1,
            previous: 0,
            arrays: 0,
            skipping: false,
        }
    }

    /// Takes one byte, and says whether the record is complete.
    fn push(&mut self, byte: u8) -> bool {
        let is_line_end = matches!(byte, b'\n' | b'\r');
        self.line += usize::from(is_line_end && (self.previous, byte) != (b'\r', b'\n'));
        self.previous = byte;

        if self.record.is_empty() && !self.skipping {
            let is_separator = self.brackets.is_some() && matches!(byte, b'[' | b',' | b']');
            self.arrays += u64::from(is_separator && byte == b'[');
            let is_mark = BYTE_ORDER_MARK.as_bytes().contains(&byte);
            if byte.is_ascii_whitespace() || is_separator || is_mark {
                return false;
            }
            self.record_line = self.line;
        }
        let is_end = match &mut self.brackets {
            Some(scanner) => {
                scanner.advance(char::from(byte));
                scanner.depth == 0 && (is_line_end || byte == b'}')
            }
            None => is_line_end,
        };
        if self.skipping {
            self.skipping = !is_end;
            return false;
        }
        if !(is_end && is_line_end) {
            self.record.push(byte);
        }
        self.skipping = !is_end && self.record.len() > MAX_RECORD_BYTES;
        is_end || self.skipping
    }
}
