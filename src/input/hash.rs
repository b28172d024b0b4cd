//! A hash that can be stored.

use std::hash::Hasher;

use fnv::FnvHasher;

/// The same in every build and on every machine, which `Hash` and std's hashers do not promise.
pub(crate) fn stable_hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = FnvHasher::default();
    for text in texts {
        hasher.write(text.as_bytes());
        // UTF-8 has no such byte, so it keeps the texts apart.
        hasher.write_u8(0xff);
    }
    // A store that parses JSON, as JavaScript does, would round a longer number.
    hasher.finish() >> (u64::BITS - f64::MANTISSA_DIGITS)
}
