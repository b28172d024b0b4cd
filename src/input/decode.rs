//! Turns UTF-8 and UTF-16, with or without a byte-order mark, into plain UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) type Utf8<'a> = Box<dyn BufRead + Send + 'a>;

/// Bytes that are not valid UTF-8 pass through, so that the reader can name their line.
pub(super) fn to_utf8<'a>(source: impl Read + Send + 'a) -> io::Result<Utf8<'a>> {
    let mut source = BufReader::with_capacity(BUFFER_BYTES, source);
    let without_a_mark = match source.fill_buf()? {
        [1..=0x7F, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7F, ..] => Some(UTF_16BE),
        _ => None,
    };
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(without_a_mark)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source);
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded)))
}

/// A mark can also start text that was decoded elsewhere, or a line of files joined end to end.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";
