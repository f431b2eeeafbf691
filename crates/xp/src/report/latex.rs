//! Users' text for LaTeX. pdflatex stops at any character that its fonts lack, so those are spelt out.

use crate::text::one_line;

/// Characters that are commands in mathematics.
#[rustfmt::skip]
const MATHEMATICS: &[(char, &str)] = &[
    ('α', "\\alpha"), ('β', "\\beta"), ('γ', "\\gamma"), ('δ', "\\delta"), ('ε', "\\varepsilon"), ('ϵ', "\\epsilon"),
    ('ζ', "\\zeta"), ('η', "\\eta"), ('θ', "\\theta"), ('ϑ', "\\vartheta"), ('ι', "\\iota"), ('κ', "\\kappa"),
    ('λ', "\\lambda"), ('μ', "\\mu"), ('µ', "\\mu"), ('ν', "\\nu"), ('ξ', "\\xi"), ('ο', "o"), ('π', "\\pi"), ('ρ', "\\rho"),
    ('ς', "\\varsigma"), ('σ', "\\sigma"), ('τ', "\\tau"), ('υ', "\\upsilon"), ('φ', "\\varphi"), ('ϕ', "\\phi"),
    ('χ', "\\chi"), ('ψ', "\\psi"), ('ω', "\\omega"),
    ('Γ', "\\Gamma"), ('Δ', "\\Delta"), ('∆', "\\Delta"), ('Θ', "\\Theta"), ('Λ', "\\Lambda"), ('Ξ', "\\Xi"), ('Π', "\\Pi"),
    ('Σ', "\\Sigma"), ('Υ', "\\Upsilon"), ('Φ', "\\Phi"), ('Ψ', "\\Psi"), ('Ω', "\\Omega"), ('\u{2126}', "\\Omega"),
    ('±', "\\pm"), ('∓', "\\mp"), ('×', "\\times"), ('÷', "\\div"), ('−', "-"), ('·', "\\cdot"), ('⋅', "\\cdot"), ('∗', "\\ast"),
    ('≤', "\\leq"), ('≥', "\\geq"), ('⩽', "\\leq"), ('⩾', "\\geq"), ('≠', "\\neq"), ('≈', "\\approx"), ('≃', "\\simeq"),
    ('≡', "\\equiv"), ('∼', "\\sim"), ('∝', "\\propto"), ('≪', "\\ll"), ('≫', "\\gg"), ('«', "\\ll"), ('»', "\\gg"),
    ('∞', "\\infty"), ('√', "\\surd"), ('✓', "\\surd"), ('✔', "\\surd"), ('✗', "\\times"), ('∑', "\\sum"), ('∏', "\\prod"),
    ('∫', "\\int"), ('∂', "\\partial"), ('∇', "\\nabla"), ('∈', "\\in"), ('∉', "\\notin"), ('⊂', "\\subset"),
    ('⊆', "\\subseteq"), ('∪', "\\cup"), ('∩', "\\cap"), ('∅', "\\emptyset"), ('∀', "\\forall"), ('∃', "\\exists"),
    ('∧', "\\wedge"), ('∨', "\\vee"), ('¬', "\\neg"), ('⊕', "\\oplus"), ('⊗', "\\otimes"), ('⊥', "\\perp"), ('‖', "\\|"),
    ('→', "\\rightarrow"), ('←', "\\leftarrow"), ('↔', "\\leftrightarrow"), ('↑', "\\uparrow"), ('↓', "\\downarrow"),
    ('⇒', "\\Rightarrow"), ('⇔', "\\Leftrightarrow"), ('⟨', "\\langle"), ('⟩', "\\rangle"), ('ℓ', "\\ell"),
    ('°', "^\\circ"), ('′', "'"), ('″', "''"), ('•', "\\bullet"), ('★', "\\star"), ('†', "\\dagger"), ('‡', "\\ddagger"),
];

/// What each raised and each lowered character stands for, in the same order.
const SCRIPTS: [(&str, char); 2] = [("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", '^'), ("₀₁₂₃₄₅₆₇₈₉₊₋ₙ", '_')];
const UNSCRIPTED: &str = "0123456789+-n";

/// Greek capitals that look like Latin ones have no commands.
const GREEK_CAPITALS: (&str, &str) = ("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX");

/// Whether pdflatex prints a character with no package loaded.
fn is_native(c: char) -> bool {
    let is_latin_letter = ('À'..='ž').contains(&c) && !"ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų".contains(c);
    c.is_ascii() || is_latin_letter || "¡£§©®¶¼½¾¿ȘșȚț–—‘’“”…‰€™\u{a0}".contains(c)
}

fn translate(c: char, from: &str, to: &str) -> Option<char> {
    to.chars().nth(from.chars().position(|own| own == c)?)
}

/// What to write for a character, if pdflatex can show it at all.
fn spelling(c: char) -> Option<String> {
    if let Some((_, command)) = MATHEMATICS.iter().find(|(own, _)| *own == c) {
        return Some(format!("${command}$"));
    }
    let script = |(characters, sign)| Some(format!("${sign}{{{}}}$", translate(c, characters, UNSCRIPTED)?));
    Some(match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // After a row's `\\`, these would be read as its options.
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '‐' | '‑' => "-".into(),
        _ if is_native(c) => c.into(),
        _ if c.is_whitespace() => " ".into(),
        _ => {
            return SCRIPTS
                .into_iter()
                .find_map(script)
                .or(translate(c, GREEK_CAPITALS.0, GREEK_CAPITALS.1).map(String::from));
        }
    })
}

/// Any other character is left to XeLaTeX and LuaLaTeX, and pdflatex shows its code in its place.
pub fn escape(text: &str) -> String {
    let code = |c: char| format!("{{\\ifdefined\\Umathchar\\symbol{{{0}}}\\else[U+{0:04X}]\\fi}}", u32::from(c));
    one_line(text).chars().map(|c| spelling(c).unwrap_or_else(|| code(c))).collect()
}

/// The first character that pdflatex cannot show.
pub fn first_unknown(text: &str) -> Option<char> {
    one_line(text).chars().find(|&c| spelling(c).is_none())
}
