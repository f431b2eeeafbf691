//! Starting a spec from others.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::key::Key;
use super::kind::Kind;
use super::layer::{Layer, Setting};
use super::node::{Node, Origin, keep};
use super::select::Selector;
use super::{BUILT_IN, Spec};
use crate::limits::EXTENDED_SPECS;

/// The specs that are being read for the sake of one.
#[derive(Default)]
pub struct Ancestry {
    /// From that one down to the one that is being read now.
    open: Vec<PathBuf>,
    read: usize,
}

impl Ancestry {
    /// What the spec at `path` inherits from the one or more specs that its `extends` names.
    pub fn inherit(&mut self, path: &Path, extends: &Node) -> Result<Spec> {
        self.open.extend(path.canonicalize());
        let depth = self.open.len();
        let parents = extends.items().iter().map(|node| self.parent(node)).collect::<Result<Vec<_>>>()?;
        self.open.truncate(depth.saturating_sub(1));
        match parents.into_iter().exactly_one() {
            Ok(only) => Ok(only),
            Err(several) => Ok(side_by_side(several.collect())),
        }
    }

    fn parent(&mut self, node: &Node) -> Result<Spec> {
        let name = node.text("extends")?;
        self.read += 1;
        if self.read > EXTENDED_SPECS {
            return Err(node.at.error(format_args!("`extends` reads more specs than the limit of {EXTENDED_SPECS}")));
        }
        let path = node.at.locate(&name.replace('\\', "/"));
        let built_in = BUILT_IN.iter().find(|spec| spec.name.eq_ignore_ascii_case(name));
        match built_in {
            _ if path.canonicalize().is_ok_and(|path| self.open.contains(&path)) => {
                Err(node.at.error(format_args!("`extends` leads back to {name}, in a circle")))
            }
            _ if path.is_file() => {
                let folder = Path::new(name).parent().unwrap_or(Path::new(""));
                Ok(Spec::read(&path, self)?.with_paths_from(folder, node.at))
            }
            Some(spec) => Spec::parse(Path::new(&format!("{BUILT_IN_MARK}{}", spec.name)), spec.text.into(), self),
            None => Err(node.at.error(format_args!(
                "`extends`: cannot read {}; it takes a spec's path, or one of the built-in {}",
                path.display(),
                BUILT_IN.iter().map(|spec| format!("\"{}\"", spec.name)).join(" and ")
            ))),
        }
    }
}

/// What stands for the file in the origin of an extended built-in spec's settings.
const BUILT_IN_MARK: &str = "built-in ";

/// Several experiments as one. Each keeps its own base, and its claims speak of its own runs.
fn side_by_side(parents: Vec<Spec>) -> Spec {
    let is_shared = |setting: &&Setting| {
        let agrees = |other: &Setting| other.key == setting.key && other.values == setting.values;
        parents.iter().all(|parent| parent.base.settings.iter().any(agrees))
    };
    let mut all = Spec::default();
    all.base.settings =
        parents.iter().take(1).flat_map(|first| &first.base.settings).filter(is_shared).cloned().collect();
    for mut parent in parents {
        let (label, first) = (keep(parent.stem().trim_start_matches(BUILT_IN_MARK)), all.sweeps.len());
        if parent.sweeps.is_empty() {
            parent.sweeps.push(Layer::default());
        }
        let count = parent.sweeps.len();
        for mut sweep in std::mem::take(&mut parent.sweeps) {
            sweep.inherited = Layer::of(sweep.inherited).under(&parent.base).settings;
            all.sweeps.push(Layer { label: sweep.label.or(Some(label)), ..sweep });
        }
        for selector in parent.inherited_selectors() {
            let own = selector.sweeps.take().unwrap_or(0..count);
            selector.sweeps = Some(first + own.start..first + own.end);
        }
        all.view_names.add(parent.view_names);
        all.claims.extend(parent.claims);
        all.selects.extend(parent.selects);
        all.published.extend(parent.published);
    }
    all
}

impl Spec {
    /// Those of what a spec hands on to one that extends it.
    pub(super) fn inherited_selectors(&mut self) -> impl Iterator<Item = &mut Selector> {
        (self.claims.iter_mut().map(|claim| &mut claim.common))
            .chain(self.published.iter_mut().map(|entry| &mut entry.selector))
            .chain(self.selects.iter_mut().map(|select| &mut select.selector))
    }

    /// Makes its paths hold from the spec that extends it, which finds it in `folder`.
    fn with_paths_from(mut self, folder: &Path, at: Origin) -> Self {
        let layers = self.sweeps.iter_mut().chain([&mut self.base]);
        for setting in layers.flat_map(|layer| layer.settings.iter_mut().chain(&mut layer.inherited)) {
            if let Kind::Path(words) = setting.key.parameter.kind
                && setting.values.iter().any(|value| !words.contains(value))
            {
                // An extractor's file that is not beside its spec is one of the models, from any spec.
                let is_among_models =
                    |path: &str| words.is_empty() && !path.contains('/') && !setting.at.locate(path).exists();
                for path in setting.values.iter_mut().filter(|value| !words.contains(value) && !is_among_models(value))
                {
                    *path = keep(folder.join(*path).to_string_lossy());
                }
                setting.at = at;
            }
        }
        self
    }

    /// The built-in specs choose subjects and images of MUCT, and a crop that needs its eyes. On a user's own
    /// data those would fail, or silently leave images out, so they give way to the defaults.
    pub(super) fn without_muct_choices_on_other_data(mut self) -> Self {
        let dataset = self.base.settings.iter().find(|setting| setting.key == Key::of("dataset"));
        if dataset.is_some_and(|setting| setting.values.iter().all(|name| !["muct", "synthetic"].contains(name))) {
            let is_about_muct = |setting: &Setting| {
                setting.at.file.starts_with(BUILT_IN_MARK)
                    && ["subjects", "images", "crop", "eyes"].map(Key::of).contains(&setting.key)
            };
            self.base.settings.retain(|setting| !is_about_muct(setting));
            self.sweeps.iter_mut().for_each(|sweep| sweep.inherited.retain(|setting| !is_about_muct(setting)));
        }
        self
    }
}
