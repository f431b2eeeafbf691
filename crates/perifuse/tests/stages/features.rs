use ndarray::{Array2, Axis, array, s};
use perifuse::features::Descriptor;
use perifuse::features::histogram::Mapping;
use perifuse::features::lbp::{self, Ties};
use perifuse::features::wavelet::Wavelet;
use perifuse::image::Image;
use rand::RngExt;

use crate::{assert_close, oracle, oracle_image, seeded};

/// From an extractor's name and its settings, such as `lbp divisions=2`.
pub fn descriptor(words: &str) -> Descriptor {
    let mut words = words.split(' ');
    let name = words.next().unwrap();
    Descriptor::new(name, &Vec::from_iter(words.map(|setting| setting.split_once('=').unwrap()))).unwrap()
}

fn values(words: &str, images: &[Image]) -> Array2<f64> {
    descriptor(words).extract(&Vec::from_iter(images.iter().map(|image| image.view()))).unwrap().to_array()
}

/// The maps of codes among an extractor's pictures.
fn codes(words: &str, image: &Image) -> Vec<Image> {
    let pictures = descriptor(words).illustrate(image.view().insert_axis(Axis(0))).unwrap().into_iter();
    let maps =
        Vec::from_iter(pictures.filter(|picture| picture.caption.contains("codes")).map(|picture| picture.image));
    assert!(!maps.is_empty());
    maps
}

#[test]
fn lbp_follows_the_worked_example() {
    let window = array![[6, 5, 2], [7, 6, 1], [9, 8, 7]];
    assert_eq!(lbp::codes(window.view(), 1, Ties::Zero)[[1, 1]], 0b1111_0000);
    assert_eq!(lbp::codes(window.view(), 1, Ties::One)[[1, 1]], 0b1111_0001);
}

#[test]
fn a_wider_radius_is_radius_one_on_a_sparser_image() {
    let image = oracle_image("image");
    let wide = lbp::codes(image.view(), 2, Ties::Zero);
    let sparse = lbp::codes(image.slice(s![..;2, ..;2]), 1, Ties::Zero);
    assert_eq!(wide.slice(s![..;2, ..24;2]), sparse.slice(s![.., ..12]));
}

#[test]
fn codes_and_histograms_match_numpy() {
    let images = [oracle_image("image"), oracle_image("smooth")];
    for (words, name) in [("lbp", "lbp"), ("wd-lbp", "wd-lbp"), ("lbp lbp.blur=1", "blurred-lbp")] {
        assert_eq!(codes(words, &images[0]), [oracle_image(name)], "{name}");
    }
    assert_eq!(values("lbp divisions=2", &images), oracle("histograms"));
    assert_close(values("lbp divisions=2 lbp.sqrt=true", &images).view(), &oracle("histograms").sqrt(), 1e-6);
    let features = descriptor("lbp divisions=2").extract(&[images[0].view(), images[1].view()]).unwrap();
    assert_close(features.chi_square(&features).unwrap().view(), &oracle("chi-square"), 1e-8);
}

#[test]
fn the_even_grid_counts_every_pixel_and_the_floor_grid_drops_the_rest() {
    for (grid, pixels) in [("even", 21.0 * 26.0), ("floor", 20.0 * 24.0)] {
        for mapping in ["full", "uniform", "riu2"] {
            let words = format!("lbp divisions=4 grid={grid} lbp.mapping={mapping}");
            assert_eq!(values(&words, &[oracle_image("image")]).sum(), pixels);
        }
    }
}

#[test]
fn mappings_have_their_textbook_bins() {
    assert_eq!([Mapping::Full, Mapping::Uniform, Mapping::RotationInvariant].map(Mapping::width), [256, 59, 10]);
    assert_eq!(Mapping::Uniform.bins().iter().filter(|&&bin| bin == 58).count(), 256 - 58);
    let bins = Mapping::RotationInvariant.bins();
    assert!((0..=255u8).all(|code| bins[usize::from(code)] == bins[usize::from(code.rotate_left(3))]));
}

#[test]
fn wavelets_match_pywavelets() {
    let image = oracle("image").slice_move(s![..5, ..7]);
    for order in 1..=10 {
        let (wavelet, expected) = (Wavelet::new(order, 2).unwrap(), oracle(&format!("db{order}")));
        assert_close(wavelet.approximation(image.dim()).apply(image.view()).unwrap().view(), &expected, 1e-8);
        assert_close(wavelet.bands(image.view())[1][0].view(), &expected, 1e-8);
    }
    let bands = Wavelet::new(2, 1).unwrap().bands(image.view());
    for (band, name) in bands[0][1..].iter().zip(["H", "V", "D"]) {
        assert_close(band.view(), &oracle(name), 1e-8);
    }
}

#[test]
fn sizes_are_the_papers() {
    for (rows, band, gabor) in [(150, (48, 43), 50160), (50, (23, 43), 17160)] {
        let image = Image::zeros((rows, 130));
        assert_eq!(codes("wd-lbp", &image)[0].dim(), band);
        assert_eq!(descriptor("gabor").width(image.dim().into()), Ok(gabor));
    }
    assert_eq!(descriptor("wd-lbp divisions=5").width((150, 130).into()), Ok(6400));
    std::assert_matches!(
        descriptor("wd-lbp divisions=24").width((50, 130).into()),
        Err(perifuse::Error::TooManyDivisions { .. })
    );
}

#[test]
fn gabor_matches_scipys_convolution() {
    let odd =
        format!("gabor gabor.scales=2 gabor.orientations=3 gabor.step=5 gabor.sigma={}", std::f64::consts::FRAC_1_PI);
    for (words, name) in [("gabor", "gabor"), (&odd, "gabor-odd")] {
        let expected = oracle(name);
        let actual = values(words, &[oracle_image("image")]);
        assert_close(actual.into_shape_with_order(expected.dim()).unwrap().view(), &expected, 1e-3);
    }
}

#[test]
fn gabor_commutes_with_transposing_a_large_image() {
    let mut random = seeded(1);
    let image = Image::from_shape_simple_fn((150, 130), || random.random());
    let extractor = "gabor gabor.scales=1 gabor.orientations=2";
    let upright = values(extractor, std::slice::from_ref(&image)).into_shape_with_order((2, 38, 33)).unwrap();
    let turned = values(extractor, &[image.reversed_axes()]).into_shape_with_order((2, 33, 38)).unwrap();
    assert_close(turned.slice(s![1, .., ..]).t(), &upright.slice(s![0, .., ..]).to_owned(), 1e-3);
}

#[test]
fn an_images_gabor_features_do_not_depend_on_how_many_come_with_it() {
    let mut random = seeded(3);
    for (shape, step) in [((1, 1), 4), ((3, 20), 1), ((37, 9), 1), ((50, 21), 4), ((150, 13), 3), ((20, 20), 64)] {
        let images = Vec::from_iter((0..16).map(|_| Image::from_shape_simple_fn(shape, || random.random())));
        for illumination in ["none", "tan-triggs"] {
            let extractor =
                format!("gabor gabor.scales=2 gabor.orientations=11 gabor.step={step} illumination={illumination}");
            let together = values(&extractor, &images);
            for count in 1..=9 {
                assert_eq!(values(&extractor, &images[..count]), together.slice(s![..count, ..]), "{count} {shape:?}");
            }
        }
    }
}

#[test]
fn hog_matches_scikit_image() {
    assert_close(values("hog", &[oracle_image("image")]).view(), &oracle("hog"), 1e-5);
    // With four bins, the many gradients at exactly 45 and 90 degrees lie on their edges.
    let odd = values("hog hog.cell=5 hog.block=3 hog.orientations=4", &[oracle_image("smooth")]);
    assert_close(odd.view(), &oracle("hog-odd"), 1e-5);
    assert!(descriptor("hog").width((15, 40).into()).is_err());
}

#[test]
fn lpq_matches_scipys_filters() {
    let image = oracle_image("image");
    assert_eq!(codes("lpq lpq.window=3 lpq.correlation=0", &image), [oracle_image("lpq-plain")]);
    // An axis's sign is arbitrary. It flips one bit of every code, which only renames the bins.
    let flipped = &codes("lpq", &image)[0] ^ &oracle_image("lpq");
    assert!(flipped.iter().all(|&bits| bits == flipped[[0, 0]]), "{flipped}");
    assert_eq!(values("lpq divisions=5", &[image]).sum(), 15.0 * 20.0);
}

#[test]
fn a_flat_image_gives_code_zero_and_no_response() {
    for level in [0, 1, 77, 255] {
        let image = Image::from_elem((50, 130), level);
        for light in ["none", "equalise", "tan-triggs"] {
            for words in ["lbp", "wd-lbp", "lbp lbp.radii=1+2+4 lbp.blur=0.5", "lpq", "lpq lpq.window=21"] {
                assert!(
                    codes(&format!("{words} illumination={light}"), &image).iter().flatten().all(|&code| code == 0)
                );
            }
            for name in ["gabor", "hog"] {
                let responses = values(&format!("{name} illumination={light}"), std::slice::from_ref(&image));
                assert!(responses.iter().all(|&value| value == 0.0));
            }
        }
    }
}

#[test]
fn a_setting_that_an_extractor_cannot_take_is_refused() {
    let message = |name, settings| Descriptor::new(name, settings).unwrap_err().to_string();
    assert!(message("hgo", &[]).contains("did you mean `hog`?"));
    assert!(message("hog", &[("divisions", "4")]).starts_with("unknown parameter `divisions`"));
    assert_eq!(message("hog", &[("hog.cell", "1")]), "`hog.cell` must be a whole number from 2 to 256, not `1`");
    assert_eq!(descriptor("lbp lbp.radii=2+1 divisions=9x9"), descriptor("lbp lbp.radii=1+2"));
}

#[test]
fn inner_products_equal_dense_ones_even_where_counts_are_huge() {
    let mut random = seeded(2);
    // Flat images overflow the 16-bit path; 140 rows span two panels.
    let image =
        |index: usize| Image::from_shape_simple_fn((40, 36), || random.random_range(0..=(index % 5 * 60) as u8));
    let images: Vec<_> = (0..140).map(image).collect();
    let views: Vec<_> = images.iter().map(|image| image.view()).collect();
    for (words, tolerance) in [("lbp divisions=1", 0.0), ("wd-lbp divisions=5", 0.0), ("pixels", 0.0), ("gabor", 0.02)]
    {
        let features = descriptor(words).extract(&views).unwrap();
        let dense = features.to_array();
        let expected = dense.dot(&dense.t());
        assert_close(features.dots(&features).unwrap().view(), &expected, tolerance);
        assert_close(features.gram().view(), &expected, tolerance);
        let diagonal = expected.diag().insert_axis(Axis(0)).to_owned();
        assert_close(features.squared_norms().insert_axis(Axis(0)).view(), &diagonal, tolerance);
        assert_close(
            features.select(&[7, 3]).gram().view(),
            &expected.slice(s![3..8;-4, 3..8;-4]).to_owned(),
            tolerance,
        );
    }
}
