//! Guessing the `files.pattern` of a folder, for `xp init`.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::protocol::number;
use perifuse::wording::examples;

use super::layout::Exclusions;
use super::overlooked::name_a_split;
use super::pattern::{Match, Pattern};
use super::roles;
use super::walk::{Kind, walk};

const MAX_DEPTH: usize = 5;
const VIEW_NAMES: &[&str] =
    &["l", "r", "left", "right", "left_eye", "right_eye", "left-eye", "right-eye", "face", "periocular", "iris"];
/// Before a number, these words mark a subject's id.
const SUBJECT_WORDS: &[&str] = &["subject", "subj", "sub", "s", "person", "p", "id", "user", "yaleb"];
const SEPARATORS: [char; 4] = ['.', '_', '-', ' '];

/// A pattern, and the subject that it reads in each path.
pub struct Shape {
    pub pattern: String,
    subjects: Vec<Option<String>>,
}

impl Shape {
    /// There is none unless it reads nearly all paths, in one way, as several subjects with more than one image among them.
    fn new(pattern: String, paths: &[&str]) -> Option<Self> {
        let parsed = Pattern::parse(&pattern).ok()?;
        let subject = |found: Match| match found {
            Match::None => Some(None),
            Match::One(reading) => Some(Some(parsed.subject_in(&reading).to_owned())),
            Match::Two(_) => None,
        };
        let subjects: Vec<_> = parsed.match_all(paths).into_iter().map(subject).collect::<Option<_>>()?;
        let (read, distinct) = (subjects.iter().flatten().count(), subjects.iter().flatten().unique().count());
        (10 * read >= 9 * paths.len() && (2..read).contains(&distinct)).then_some(Self { pattern, subjects })
    }

    fn all_subjects(&self, test: impl Fn(&str) -> bool) -> bool {
        self.subjects.iter().flatten().all(|subject| test(subject))
    }

    fn has_marked_ids(&self) -> bool {
        self.all_subjects(|subject| {
            let word = subject.trim_end_matches(|c: char| c.is_ascii_digit());
            word != subject && SUBJECT_WORDS.contains(&word.trim_end_matches(SEPARATORS).to_lowercase().as_str())
        })
    }

    pub fn describe(&self) -> String {
        let subjects = self.subjects.iter().flatten().unique().collect_vec();
        format!("'{}': {} subjects ({})", self.pattern, subjects.len(), examples(&subjects))
    }
}

/// What a level of folders is in a pattern, if its names say so.
fn known_level(names: &[&str]) -> Option<String> {
    match names {
        [only] if !only.contains(['{', '*']) => Some((*only).into()),
        _ if name_a_split(names) && names.iter().all(|name| roles::parse(name).is_ok()) => Some("{role}".into()),
        _ if names.iter().all(|name| VIEW_NAMES.contains(&name.to_lowercase().as_str())) => Some("{view}".into()),
        _ => None,
    }
}

/// Patterns for files whose own names hold the subject: as each of their words, or as all before a last number.
fn by_file_name(names: &[&str]) -> Vec<String> {
    let separators_of = |name: &&str| name.matches(SEPARATORS).collect::<String>();
    let usual = names
        .iter()
        .map(separators_of)
        .counts()
        .into_iter()
        .max_by_key(|(separators, count)| (*count, separators.clone()));
    let separators = usual.map(|(separators, _)| separators).unwrap_or_default();
    let with_subject_at = |place: usize| {
        let word = |index: usize| if index == place { "{subject}" } else { "*" };
        separators.chars().enumerate().map(|(index, separator)| format!("{}{separator}", word(index))).join("")
            + word(separators.len())
    };
    // The last word is the extension, or the only one that Yale's names have besides the subject.
    let words = (0..separators.len()).map(with_subject_at);
    words.chain(SEPARATORS.map(|separator| format!("{{subject}}{separator}{{shot:d}}.*"))).collect()
}

fn candidates(paths: &[&str], depth: usize) -> Vec<String> {
    let names_at = |level: usize| paths.iter().filter_map(|path| path.split('/').nth(level)).unique().collect_vec();
    let levels = (0..depth - 1).map(|level| known_level(&names_at(level))).collect_vec();
    let folders = |subject: Option<usize>| {
        let name = |(level, known): (usize, &Option<String>)| match known {
            Some(known) => format!("{known}/"),
            None if Some(level) == subject => "{subject}/".into(),
            None => format!("{{folder{}}}/", level + 1),
        };
        levels.iter().enumerate().map(name).join("")
    };
    if levels.contains(&None) {
        levels.iter().positions(Option::is_none).map(|level| folders(Some(level)) + "*").collect()
    } else {
        by_file_name(&names_at(depth - 1)).iter().map(|name| folders(None) + name).collect()
    }
}

/// The ways in which a folder's images can be divided among subjects.
pub fn shapes_of(root: &Path) -> Result<Vec<Shape>> {
    let entries = walk(root, MAX_DEPTH, &mut Exclusions::default())?;
    let by_depth = entries.iter().filter(|entry| entry.kind == Kind::Image).into_group_map_by(|entry| entry.depth());
    let Some((depth, images)) = by_depth.into_iter().max_by_key(|(depth, images)| (images.len(), *depth)) else {
        bail!("{} holds no images", root.display());
    };
    let paths = images.iter().map(|entry| entry.name.as_str()).collect_vec();
    let shapes = candidates(&paths, depth).into_iter().filter_map(|pattern| Shape::new(pattern, &paths));
    let mut shapes = shapes.unique_by(|shape| number(shape.subjects.iter())).collect_vec();
    // Ids such as `s01` are surely subjects. Beside words, mere numbers count the shots.
    let is_number = |shape: &Shape| shape.all_subjects(|subject| subject.bytes().all(|byte| byte.is_ascii_digit()));
    if shapes.iter().any(Shape::has_marked_ids) {
        shapes.retain(Shape::has_marked_ids);
    } else if shapes.first().is_some_and(|first| !first.pattern.contains("{subject}/") && !is_number(first)) {
        shapes.retain(|shape| !is_number(shape));
    }
    Ok(shapes)
}
