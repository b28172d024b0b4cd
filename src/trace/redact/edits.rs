//! Finds where a text was changed.

use std::ops::Range;

/// What a redaction tends to leave alone, from the coarsest to the finest.
const LANDMARKS: &[char] = &['"', '\n', ',', ' '];

pub(super) struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

/// Edits, in order, that turn `before` into `after`.
///
/// They are small if the landmarks are still there. Unlike the shortest diff, they take linear time
/// and never keep a secret's letter because its cover has that letter too.
pub(super) fn between(before: &str, after: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    collect(before, after, 0, LANDMARKS, &mut edits);
    edits
}

fn collect(before: &str, after: &str, mut at: usize, landmarks: &[char], edits: &mut Vec<Edit>) {
    if before == after {
        return;
    }
    let Some((&landmark, finer)) = landmarks.split_first() else {
        return edits.push(without_shared_ends(before, after, at));
    };
    if before.matches(landmark).count() != after.matches(landmark).count() {
        return collect(before, after, at, finer, edits);
    }
    for (before, after) in before.split(landmark).zip(after.split(landmark)) {
        collect(before, after, at, finer, edits);
        at += before.len() + landmark.len_utf8();
    }
}

fn without_shared_ends(before: &str, after: &str, at: usize) -> Edit {
    fn shared_bytes(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
    }
    let head = shared_bytes(before.chars().zip(after.chars()));
    let tail = shared_bytes(before[head..].chars().rev().zip(after[head..].chars().rev()));
    Edit {
        range: at + head..at + before.len() - tail,
        replacement: after[head..after.len() - tail].to_owned(),
    }
}

pub(super) fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend([&text[copied..edit.range.start], &edit.replacement]);
        copied = edit.range.end;
    }
    edited + &text[copied..]
}
