use ndarray::{Array2, array, s};
use perifuse::features::gabor::Gabor;
use perifuse::features::histogram::{Grid, Histograms, Mapping};
use perifuse::features::lbp::{self, Lbp, Ties};
use perifuse::features::wavelet::Wavelet;
use perifuse::features::{Descriptor, Extractor};
use perifuse::image::{Illumination, Image};
use rand::Rng;

use crate::{assert_close, oracle, oracle_image, seeded};

fn values(extractor: &Extractor, images: &[Image]) -> Array2<f64> {
    extractor.extract(&images.iter().map(|image| image.view()).collect::<Vec<_>>()).unwrap().to_array().unwrap()
}

fn lbp_with(operator: Lbp, histograms: Histograms) -> Extractor {
    Descriptor::Lbp { wavelet: None, operator, histograms }.into()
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
    let blurred = lbp_with(Lbp { blur: 1.0, ..Lbp::default() }, Histograms::square(2));
    for (extractor, name) in [(Extractor::lbp(2), "lbp"), (Extractor::wd_lbp(2), "wd-lbp"), (blurred, "blurred-lbp")] {
        assert_eq!(extractor.maps(&[images[0].view()]).unwrap().codes()[0][0], oracle_image(name), "{name}");
    }
    assert_eq!(values(&Extractor::lbp(2), &images), oracle("histograms"));
    let rooted = lbp_with(Lbp::default(), Histograms { root: true, ..Histograms::square(2) });
    assert_close(values(&rooted, &images).view(), &oracle("histograms").sqrt(), 1e-6);
    let features = Extractor::lbp(2).extract(&[images[0].view(), images[1].view()]).unwrap();
    assert_close(features.chi_square(&features).unwrap().view(), &oracle("chi-square"), 1e-8);
}

#[test]
fn the_even_grid_counts_every_pixel_and_the_floor_grid_drops_the_rest() {
    for (grid, pixels) in [(Grid::Even, 21.0 * 26.0), (Grid::Floor, 20.0 * 24.0)] {
        for mapping in [Mapping::Full, Mapping::Uniform, Mapping::RotationInvariant] {
            let extractor = lbp_with(Lbp::default(), Histograms { grid, mapping, ..Histograms::square(4) });
            assert_eq!(values(&extractor, &[oracle_image("image")]).sum(), pixels);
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
        assert_eq!(Extractor::wd_lbp(9).maps(&[image.view()]).unwrap().codes()[0][0].dim(), band);
        assert_eq!(Extractor::gabor().width(image.dim().into()), Ok(gabor));
    }
    assert_eq!(Extractor::wd_lbp(5).width((150, 130).into()), Ok(6400));
    assert!(matches!(Extractor::wd_lbp(24).width((50, 130).into()), Err(perifuse::Error::TooManyDivisions { .. })));
}

#[test]
fn gabor_matches_scipys_convolution() {
    let odd = Gabor { scales: 2, orientations: 3, sigma: 2.0, step: 5, ..Gabor::default() };
    for (bank, name) in [(Gabor::default(), "gabor"), (odd, "gabor-odd")] {
        let expected = oracle(name);
        let actual = values(&Descriptor::Gabor(bank).into(), &[oracle_image("image")]);
        assert_close(actual.into_shape_with_order(expected.dim()).unwrap().view(), &expected, 1e-3);
    }
}

#[test]
fn gabor_commutes_with_transposing_a_large_image() {
    let mut random = seeded(1);
    let image = Image::from_shape_simple_fn((150, 130), || random.random());
    let extractor = Descriptor::Gabor(Gabor { scales: 1, orientations: 2, ..Gabor::default() }).into();
    let upright = values(&extractor, std::slice::from_ref(&image)).into_shape_with_order((2, 38, 33)).unwrap();
    let turned = values(&extractor, &[image.reversed_axes()]).into_shape_with_order((2, 33, 38)).unwrap();
    assert_close(turned.slice(s![1, .., ..]).t(), &upright.slice(s![0, .., ..]).to_owned(), 1e-3);
}

#[test]
fn an_images_gabor_features_do_not_depend_on_how_many_come_with_it() {
    let mut random = seeded(3);
    for (shape, step) in [((1, 1), 4), ((3, 20), 1), ((37, 9), 1), ((50, 21), 4), ((150, 13), 3), ((20, 20), 64)] {
        let images = Vec::from_iter((0..16).map(|_| Image::from_shape_simple_fn(shape, || random.random())));
        for illumination in [Illumination::None, Illumination::TanTriggs] {
            let descriptor = Descriptor::Gabor(Gabor { scales: 2, orientations: 11, step, ..Gabor::default() });
            let extractor = Extractor { illumination, descriptor };
            let together = values(&extractor, &images);
            for count in 1..=9 {
                assert_eq!(values(&extractor, &images[..count]), together.slice(s![..count, ..]), "{count} {shape:?}");
            }
        }
    }
}

#[test]
fn a_flat_image_gives_code_zero_and_no_gabor_response() {
    let blurred = lbp_with(Lbp { radii: vec![1, 2, 4], blur: 0.5, ..Lbp::default() }, Histograms::square(3));
    for level in [0, 1, 77, 255] {
        let image = Image::from_elem((50, 130), level);
        for illumination in [Illumination::None, Illumination::Equalise, Illumination::TanTriggs] {
            for extractor in [Extractor::lbp(3), Extractor::wd_lbp(3), blurred.clone()] {
                let maps = Extractor { illumination, ..extractor }.maps(&[image.view()]).unwrap();
                assert!(maps.codes().iter().flatten().flatten().all(|&code| code == 0));
            }
            let gabor = values(&Extractor { illumination, ..Extractor::gabor() }, std::slice::from_ref(&image));
            assert!(gabor.iter().all(|&value| value == 0.0));
        }
    }
}

#[test]
fn inner_products_equal_dense_ones_even_where_counts_are_huge() {
    let mut random = seeded(2);
    // Flat images overflow the 16-bit path; 140 rows span two panels.
    let image =
        |index: usize| Image::from_shape_simple_fn((40, 36), || random.random_range(0..=(index % 5 * 60) as u8));
    let images: Vec<_> = (0..140).map(image).collect();
    let views: Vec<_> = images.iter().map(|image| image.view()).collect();
    let pixels = Descriptor::Pixels.into();
    for (extractor, tolerance) in
        [(Extractor::lbp(1), 0.0), (Extractor::wd_lbp(5), 0.0), (pixels, 0.0), (Extractor::gabor(), 0.02)]
    {
        let maps = extractor.maps(&views).unwrap();
        let features = extractor.features(&maps).unwrap();
        let dense = features.to_array().unwrap();
        let expected = dense.dot(&dense.t());
        assert_close(features.dots(&features).unwrap().view(), &expected, tolerance);
        let every_third = Vec::from_iter((0..views.len()).map(|row| row % 3 == 1));
        assert_close(
            extractor.tabulate(&maps, &vec![true; views.len()]).unwrap().gram().unwrap().view(),
            &expected,
            tolerance,
        );
        let table = extractor.tabulate(&maps, &every_third).unwrap();
        let known = table.select(&Vec::from_iter((1..views.len()).step_by(3)));
        assert_close(table.dots(&known).unwrap().view(), &expected.slice(s![.., 1..;3]).to_owned(), tolerance);
        assert_close(
            table.squared_norms().insert_axis(ndarray::Axis(0)).view(),
            &expected.diag().insert_axis(ndarray::Axis(0)).to_owned(),
            tolerance,
        );
        assert_close(
            features.select(&[7, 3]).gram().unwrap().view(),
            &expected.slice(s![3..8;-4, 3..8;-4]).to_owned(),
            tolerance,
        );
    }
}
