//! Where one view's evidence comes from.

use anyhow::Result;
use itertools::Itertools;
use perifuse::features::{Descriptor, registry};
use perifuse::parameters::Kind;
use perifuse::pipeline::{Imaging, Source, View};
use perifuse::subspace::{Components, Reduction};

use super::Builder;
use super::crop::Model;
use crate::dataset::matrix::{ColumnRanges, MatrixFile};
use crate::dataset::scores::ScoreFile;
use crate::spec::key::Part;
use crate::spec::node::Text;
use crate::{embeddings, folders};

impl Builder<'_, '_> {
    /// The recipe's views of one name: one for each extractor, or one for a file.
    pub(super) fn views_of(&mut self, name: Text) -> Result<Vec<View>> {
        self.values.part = Part::of_view(name);
        match (self.values.text("features"), self.values.text("scores")) {
            ("none", "none") => self.of_images(name),
            (path, "none") => {
                let columns = ColumnRanges::parse(self.values.text("columns"));
                let file = MatrixFile { path: self.values.origin(&["features"]).locate(path), view: name, columns };
                let view = View { pca: self.reduction(), ..View::new(name, Source::Features(file.key())) };
                self.sources.matrices.push(file);
                Ok(vec![view])
            }
            ("none", path) => {
                let file = ScoreFile { path: self.values.origin(&["scores"]).locate(path), view: name };
                let view = View::new(name, Source::Scores(file.key()));
                self.sources.scores.push(file);
                Ok(vec![view])
            }
            _ => Err(self.values.error(
                &["scores"],
                format_args!("`{name}` has both `features` and `scores`; give each a view of its own"),
            )),
        }
    }

    fn of_images(&mut self, name: Text) -> Result<Vec<View>> {
        let has_region = self.values.choice("region").is_some();
        let is_own_image = self.contents.has_own_image(name) && !has_region;
        let mut views = Vec::new();
        for extractor in self.values.text("extractor").split('+') {
            let own_part = Part { extractor: Some(extractor), ..Part::of_view(name) };
            self.values.part = own_part;
            let descriptor = self.descriptor(extractor)?;
            self.values.part = Part::of_view(name);
            let model = (extractor == embeddings::DEFINITION.name).then(|| Model { size: descriptor.fixed_size() });
            let crop =
                if is_own_image { self.crop_of_own_image(name, model)? } else { self.crop_of_region(name, model)? };
            self.values.part = own_part;
            let imaging = Imaging { crop, descriptor };
            self.check_width(name, &imaging)?;
            let source = if is_own_image { Source::OwnImage(imaging) } else { Source::Region(imaging) };
            views.push(View { pca: self.reduction(), ..View::new(name, source) });
        }
        Ok(views)
    }

    fn descriptor(&mut self, extractor: Text) -> Result<Descriptor> {
        let definition = registry().into_iter().find(|definition| definition.name == extractor);
        let parameters = definition.expect("the parameter's kind has checked the name").all_parameters().collect_vec();
        let mut settings = Vec::new();
        for parameter in &parameters {
            let value = match (self.values.text(parameter.name), parameter.kind) {
                ("", _) => {
                    return Err(self
                        .values
                        .error(&["extractor"], format_args!("`{extractor}` needs `{}`", parameter.name)));
                }
                (written, Kind::File) => {
                    let path = self.values.origin(&[parameter.name]).locate(written);
                    let path = if written.contains('/') { path } else { folders::or_among_models(&path) };
                    // A saved recognizer keeps the path, and may be used from any folder.
                    std::path::absolute(path)?.to_string_lossy().into_owned()
                }
                (value, _) => value.to_owned(),
            };
            settings.push(value);
        }
        let settings = parameters.iter().zip(&settings).map(|(parameter, value)| (parameter.name, value.as_str()));
        let descriptor = Descriptor::new(extractor, &settings.collect_vec())?;
        let descriptor = self.descriptors.get(&descriptor).cloned().unwrap_or(descriptor);
        self.descriptors.insert(descriptor.clone());
        Ok(descriptor)
    }

    /// An extractor that reads a file is checked with the data, so that stored results can be redrawn without the file.
    fn check_width(&self, view: Text, Imaging { crop, descriptor }: &Imaging) -> Result<()> {
        if descriptor.files().is_empty()
            && let Err(cause) = descriptor.width(crop.size)
        {
            let own = descriptor.definition().parameters.iter().map(|parameter| parameter.name);
            let message = format!("{} with `{view}.size` {}: {cause}", descriptor.definition().name, crop.size);
            return Err(self.values.error(&own.chain(["size", "region", "extractor"]).collect_vec(), message));
        }
        Ok(())
    }

    fn reduction(&mut self) -> Option<Reduction> {
        let components = match self.values.text("pca.components") {
            "none" => return None,
            "all" => Components::All,
            text => text.parse().map(Components::Count).or(text.parse().map(Components::Fraction)).ok()?,
        };
        Some(Reduction { components, whiten: self.values.value("pca.whiten") })
    }
}
