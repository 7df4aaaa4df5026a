//! Small pieces of the messages.

use std::fmt::Display;

use itertools::Itertools;

/// "1 pair", "3 pairs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().join(separator)
}

/// The first few items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown = joined(items.by_ref().take(SHOWN), ", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub fn percent(share: f64) -> String {
    // Four rays of 6144 must not read as none, nor all but four as all.
    let near_an_end = share > 0.0 && share < 1.0 && !(0.001..=0.999).contains(&share);
    format!("{:.*}%", if near_an_end { 2 } else { 1 }, share * 100.0)
}

/// "did you mean `x`?" if one of `valid` is close to `wrong`, else a list of them.
pub fn suggestion(wrong: &str, valid: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let valid: Vec<_> = valid.into_iter().collect();
    let valid = valid.iter().map(AsRef::as_ref);
    // Comparing is quadratic in length, and no real name is longer.
    let wrong: String = wrong.to_lowercase().chars().take(200).collect();
    let likeness = |name: &&str| Some(strsim::jaro_winkler(&wrong, &name.to_lowercase()));
    match super::stats::largest(valid.clone(), likeness) {
        Some((nearest, likeness)) if likeness > 0.75 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("the choices are {}", some_of(valid.map(|name| format!("`{name}`")))),
        None => "there is none to choose from".into(),
    }
}

/// Control and direction characters, with which a name could drive a terminal or hide text.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out the hidden characters.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Splits a message into prose and what stands between backticks, which is marked `true`.
pub fn code_spans(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let pieces = if text.matches('`').count().is_multiple_of(2) && !text.contains("``") {
        usize::MAX
    } else {
        1
    };
    text.splitn(pieces, '`').enumerate().map(|(index, piece)| (index % 2 == 1, piece))
}
