//! Numbers and users' text, as each format needs them. Text always stays text.

use std::borrow::Cow;

/// A number for a CSV file: four decimals at most.
pub fn plain(value: f64) -> String {
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

/// A number for a reader, never `-0.0`.
pub fn fixed(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // The nudge keeps a true half, such as 99.85, from falling either way by rounding noise.
    format!("{:.decimals$}", (value * scale * (1.0 + 1e-9)).round() / scale + 0.0)
}

pub fn signed(value: f64, decimals: usize) -> String {
    let text = fixed(value, decimals);
    if value > 0.0 && text != fixed(0.0, decimals) { format!("+{text}") } else { text }
}

/// What a reader is shown for a value or a name: the spec's choice, or the field's spelling.
pub fn pretty(raw: &str, names: &[(&str, &str)]) -> String {
    if let Some((_, name)) = names.iter().find(|(value, _)| value.eq_ignore_ascii_case(raw)) {
        return (*name).into();
    }
    let word = |word: &str| match word {
        "lbp" | "wd-lbp" | "ffo1" | "ffo2" | "dca" | "lda" | "wccn" | "hog" | "lpq" => word.to_uppercase(),
        "gabor" => "Gabor".into(),
        "dca-sum" => "DCA, summed".into(),
        _ => word.into(),
    };
    raw.split('+').map(word).collect::<Vec<_>>().join("+")
}

/// A spreadsheet would run a cell that starts like a formula, so an apostrophe goes before it.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let text = inert(text);
    if text.contains([',', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")).into() } else { text }
}

/// Without line breaks or other control characters.
pub fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_control() || ['\u{fffe}', '\u{ffff}'].contains(&c))
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn escape(text: &str, replacement: impl Fn(char) -> Option<Cow<'static, str>>) -> String {
    one_line(text).chars().map(|c| replacement(c).unwrap_or_else(|| c.to_string().into())).collect()
}

fn entity(c: char) -> Option<Cow<'static, str>> {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")]
        .into_iter()
        .find(|entity| entity.0 == c)
        .map(|entity| entity.1.into())
}

pub fn xml(text: &str) -> String {
    escape(text, entity)
}

pub fn markdown(text: &str) -> String {
    escape(text, |c| entity(c).or_else(|| "\\`*_[]|#~$!".contains(c).then(|| format!("\\{c}").into())))
}

/// The same for a message, whose names between backticks stay code. Nothing in a code span is markup.
pub fn markdown_with_code(text: &str) -> String {
    let parts = Vec::from_iter(text.split('`'));
    // Two backticks in a row come from a user's text, and would not pair up as they seem to.
    if text.contains("``") || text.contains(char::is_control) || parts.len() % 2 == 0 {
        return markdown(text);
    }
    let spell = |(index, part): (usize, &&str)| if index % 2 == 1 { format!("`{part}`") } else { markdown(part) };
    parts.iter().enumerate().map(spell).collect()
}
