//! Looks for an expected text in an answer, as a reader would.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

/// However it is typeset, but not inside a longer word or number: "no" is not in "know", nor 4 in 4.5.
pub(super) fn holds(answer: &str, text: &str) -> bool {
    // A prompt can ask for this tag, so the library leaves it in the answer.
    let answer = answer.rsplit("</thinking>").next().unwrap_or_default();
    let (answer, text) = (plain(answer), plain(text));
    let mut starts = answer
        .char_indices()
        .map(|(start, _)| start)
        .filter(|&start| answer[start..].starts_with(&text));
    starts.any(|start| {
        let (before, after) = (&answer[..start], &answer[start + text.len()..]);
        !begins_earlier(before, &text) && !goes_on(&text, after)
    })
}

fn plain(text: &str) -> String {
    static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+(?:[.,][0-9]+)*"));
    let typed = text.nfc().filter_map(|letter| match letter {
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' => Some('"'),
        '\u{2010}'..='\u{2013}' | '−' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{2060}' => None,
        other => Some(other),
    });
    let words = typed.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    DIGITS.replace_all(&words.to_lowercase(), |found: &Captures<'_>| plain_number(&found[0])).into()
}

/// 1,250.50 is 1250.5. A version or a list of numbers stays as it is.
fn plain_number(digits: &str) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^([1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.([0-9]+))?$"));
    let Some(parts) = NUMBER.captures(digits) else { return digits.into() };
    let whole = parts[1].replace(',', "");
    match parts.get(2).map_or("", |fraction| fraction.as_str().trim_end_matches('0')) {
        "" => whole,
        fraction => format!("{whole}.{fraction}"),
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests use every pattern")
}

fn begins_earlier(before: &str, text: &str) -> bool {
    // The sign of -$5 stands apart from its number.
    let signed = before.trim_end_matches(['$', '€', '£', '¥']);
    let mut earlier = if signed.ends_with('-') { signed } else { before }.chars().rev();
    match (earlier.next(), earlier.next(), text.chars().next()) {
        // A dash between numbers is a range, and anywhere else a sign or part of an id.
        (Some('-'), far, Some('0'..='9')) => !far.is_some_and(|far| far.is_ascii_digit()),
        (Some('.' | ','), Some('0'..='9'), Some('0'..='9')) => true,
        (Some('-' | '\''), Some(far), Some(first)) => is_letter(far) && is_letter(first),
        (Some(near), _, Some(first)) => is_in_word(near) && is_in_word(first),
        _ => false,
    }
}

fn goes_on(text: &str, after: &str) -> bool {
    let mut later = after.chars();
    match (text.chars().next_back(), later.next(), later.next()) {
        (Some('0'..='9'), Some('.' | ','), Some('0'..='9')) => true,
        // A unit can follow a number, as in 40kg, but nothing can follow an id such as A1.
        (Some('0'..='9'), Some(near), _) if is_letter(near) => {
            let stem = text.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-');
            stem.ends_with(is_letter)
        }
        (_, Some('\''), Some('s')) => later.next().is_some_and(is_letter),
        (Some(last), Some('-' | '\''), Some(far)) => is_letter(last) && is_in_word(far),
        (Some(last), Some(near), _) => is_in_word(last) && is_in_word(near),
        _ => false,
    }
}

/// Scripts such as Chinese put no space between words, and have no letter case.
fn is_letter(letter: char) -> bool {
    letter.is_lowercase()
}

fn is_in_word(letter: char) -> bool {
    is_letter(letter) || letter.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn a_text_is_found_however_it_is_typeset() {
        for (answer, text) in [
            ("It is 4.", "4"),
            ("NEW\nYork!", "new york"),
            ("$40", "40"),
            ("40kg", "40"),
            ("是北京的", "北京"),
            ("$18.00", "18"),
            ("$18", "18.00"),
            ("$1,250", "1250"),
            ("1250.5", "1,250.50"),
            ("I can’t", "can't"),
            ("A\u{2011}17", "A-17"),
            ("cafe\u{301}", "café"),
            ("It is −5", "-5"),
            ("3-5 days", "5"),
            ("a 30-day window", "30"),
            ("Oslo's airport", "Oslo"),
            ("'Oslo'", "Oslo"),
            ("- 5 bags", "5"),
        ] {
            assert!(holds(answer, text), "{text:?} is in {answer:?}");
        }
    }

    #[test]
    fn a_part_of_a_word_or_number_is_not_found() {
        for (answer, text) in [
            ("I know", "no"),
            ("4.5", "4"),
            ("4.5", "5"),
            ("140", "40"),
            ("1,400", "400"),
            ("18.05", "18"),
            ("1.2.0", "1.2"),
            ("", "a"),
            ("-5", "5"),
            ("-$5", "5"),
            ("can't", "can"),
            ("non-refundable", "refundable"),
            ("sugar-free", "sugar"),
            ("A1B", "A1"),
            ("A1", "1"),
            ("<thinking>45? No.</thinking>30", "45"),
        ] {
            assert!(!holds(answer, text), "{text:?} is not in {answer:?}");
        }
    }
}
