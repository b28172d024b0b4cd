//! Turns UTF-8 and UTF-16, with or without a byte-order mark, into plain UTF-8.

use std::io::{self, BufRead, BufReader, Read};

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) type Utf8<'a> = Box<dyn BufRead + Send + 'a>;

pub(super) fn to_utf8<'a>(source: impl Read + Send + 'a) -> io::Result<Utf8<'a>> {
    let mut source = BufReader::with_capacity(BUFFER_BYTES, source);
    let (mark_bytes, unit): (usize, Option<ReadUnit>) = match source.fill_buf()? {
        [0xEF, 0xBB, 0xBF, ..] => (3, None),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err(invalid("the text is UTF-32; save it as UTF-8"));
        }
        [0x1F, 0x8B, ..] => return Err(invalid("the file is compressed with gzip; unpack it")),
        [0xFF, 0xFE, ..] => (2, Some(u16::from_le_bytes)),
        [0xFE, 0xFF, ..] => (2, Some(u16::from_be_bytes)),
        [1..=0x7F, 0, ..] => (0, Some(u16::from_le_bytes)),
        [0, 1..=0x7F, ..] => (0, Some(u16::from_be_bytes)),
        _ => (0, None),
    };
    source.consume(mark_bytes);
    Ok(match unit {
        Some(unit) => Box::new(BufReader::new(Utf16 { source, unit })),
        None => Box::new(source),
    })
}

type ReadUnit = fn([u8; 2]) -> u16;

struct Utf16<R> {
    source: BufReader<R>,
    unit: ReadUnit,
}

impl<R: Read> Utf16<R> {
    fn next_unit(&mut self) -> io::Result<Option<u16>> {
        if self.source.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut bytes = [0; 2];
        self.source.read_exact(&mut bytes).map_err(|_| invalid("the UTF-16 text is cut off"))?;
        Ok(Some((self.unit)(bytes)))
    }

    fn next_char(&mut self) -> io::Result<Option<char>> {
        let Some(first) = self.next_unit()? else { return Ok(None) };
        let is_high_surrogate = (0xD800..0xDC00).contains(&first);
        let second = if is_high_surrogate { self.next_unit()? } else { None };
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
        decoded.transpose().map_err(|_| invalid("the text is not valid UTF-16"))
    }
}

impl<R: Read> Read for Utf16<R> {
    /// Needs room for one character, which the `BufReader` around it always offers.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut written = 0;
        while out.len() - written >= 4 {
            let Some(next) = self.next_char()? else { break };
            written += next.encode_utf8(&mut out[written..]).len();
            // More input may not come for a while, as when following a log.
            if self.source.buffer().is_empty() {
                break;
            }
        }
        Ok(written)
    }
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
