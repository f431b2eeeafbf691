use perifuse::image::{
    Crop, Eyes, Framing, Image, Landmarks, Point, Rectangle, Region, Resize, equalise, luma, tan_triggs,
};

use crate::{assert_close, oracle, oracle_image};

#[test]
fn resizing_matches_pillow() {
    let area = Rectangle { left: 1.3, top: 2.6, right: 24.2, bottom: 19.9 };
    for (resize, name, tolerance) in [(Resize::Bicubic, "bicubic", 1.0), (Resize::Nearest, "nearest", 0.0)] {
        let resized = resize.apply(oracle_image("smooth").view(), area, (9, 11).into()).unwrap();
        assert_close(resized.view(), &oracle(name), tolerance);
    }
}

#[test]
fn a_whole_image_at_its_own_size_is_unchanged() {
    let image = oracle_image("image");
    let crop = Crop::new(Framing::WHOLE, image.dim().into());
    assert_eq!(crop.apply(image.view(), &Landmarks::default()).unwrap(), image);
}

#[test]
fn grey_is_rec_601() {
    assert_eq!([[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]].map(luma), [76, 150, 29, 255]);
}

#[test]
fn illumination_matches_opencv_and_scipy() {
    assert_eq!(equalise(oracle_image("smooth").view()), oracle_image("equalised"));
    assert_close(tan_triggs(oracle_image("image").view()).view(), &oracle("tan-triggs"), 2e-3);
}

#[test]
fn the_papers_crops_cover_the_stated_boxes() {
    let points = |list: &[(f64, f64)]| list.iter().map(|&(x, y)| Point { x, y }).collect::<Vec<_>>();
    let corners = points(&[(50.0, 99.0), (80.0, 100.0), (120.0, 100.0), (150.0, 101.0)]).try_into().ok();
    let landmarks = Landmarks { outline: points(&[(30.0, 80.0), (170.0, 180.0)]), eye_corners: corners, pupils: None };
    let ramps =
        [Image::from_shape_fn((220, 200), |(_, x)| x as u8), Image::from_shape_fn((220, 200), |(y, _)| y as u8)];
    for (region, expected) in [(Region::Face, [(30, 170), (65, 180)]), (Region::Periocular, [(38, 162), (72, 120)])] {
        for (ramp, (first, last)) in ramps.iter().zip(expected) {
            let crop = Crop::paper(region).apply(ramp.view(), &landmarks).unwrap();
            assert!(crop.first().unwrap().abs_diff(first) <= 1 && crop.last().unwrap().abs_diff(last) <= 1);
        }
    }
}

#[test]
fn aligning_puts_tilted_pupils_in_their_places() {
    let pupils = [Point { x: 100.0, y: 120.0 }, Point { x: 190.0, y: 150.0 }];
    let spot = |(y, x): (usize, usize)| pupils.iter().any(|p| (p.x - x as f64).hypot(p.y - y as f64) < 6.0);
    let photo = Image::from_shape_fn((300, 300), |place| if spot(place) { 255 } else { 0 });
    for (region, row, apart) in [(Region::Face, 52.0, 60.0), (Region::Periocular, 29.0, 70.0)] {
        let crop = Crop::aligned(region);
        let cut = |pupils| crop.apply(photo.view(), &Landmarks { pupils: Some(pupils), ..Landmarks::default() });
        let left = cut(pupils).unwrap().slice(ndarray::s![.., ..65]).mapv(f64::from);
        let centre = |axis: fn((usize, usize)) -> usize| {
            left.indexed_iter().map(|(at, w)| axis(at) as f64 * w).sum::<f64>() / left.sum()
        };
        assert!((centre(|at| at.0) - row).abs() < 0.1 && (centre(|at| at.1) - (64.5 - apart / 2.0)).abs() < 0.1);
        assert!(cut([pupils[1], pupils[0]]).unwrap_err().to_string().contains("swapped"));
        assert!(cut([pupils[0], Point { x: 400.0, y: 1.0 }]).unwrap_err().to_string().contains("inside the image"));
    }
}

#[test]
fn no_row_below_its_depth_affects_a_crop() {
    use rand::RngExt;
    let mut spared = 0;
    for seed in 0..300 {
        let mut random = crate::seeded(seed);
        let photo = Image::from_shape_simple_fn((160, 90), || random.random_range(0..100));
        let mut point =
            |left: f64| Point { x: left + random.random_range(0.0..30.0), y: random.random_range(10.0..70.0) };
        let corners = [point(5.0), point(5.0), point(50.0), point(50.0)];
        let landmarks =
            Landmarks { pupils: Some([corners[0], corners[2]]), eye_corners: Some(corners), outline: corners.to_vec() };
        let region = [Region::Face, Region::Periocular, Region::LowerFace, Region::LeftEye][seed as usize % 4];
        let framing =
            [Crop::paper(region).framing, region.aligned(), region.in_cropped_face(0.1, 0.5)][seed as usize % 3];
        let resize = [Resize::Bicubic, Resize::Bilinear, Resize::Nearest][random.random_range(0..3)];
        let crop =
            Crop { resize, ..Crop::new(framing, (random.random_range(2..90), random.random_range(30..90)).into()) };
        let (depth, mut spoilt) = (crop.depth(photo.dim(), &landmarks), photo.clone());
        spoilt.slice_mut(ndarray::s![depth.., ..]).fill(255);
        assert_eq!(crop.apply(spoilt.view(), &landmarks), crop.apply(photo.view(), &landmarks), "{crop:?}");
        spared += usize::from(depth < 120);
    }
    assert!(spared > 150);
}

#[test]
fn a_rectangle_in_eye_units_shows_what_lies_there_at_any_tilt_and_size() {
    // Each pixel of one image holds its own x, and of the other its y.
    let ramps =
        [Image::from_shape_fn((250, 250), |(_, x)| x as u8), Image::from_shape_fn((250, 250), |(y, _)| y as u8)];
    let landmarks = Landmarks {
        pupils: Some([Point { x: 100.0, y: 100.0 }, Point { x: 148.0, y: 114.0 }]),
        ..Landmarks::default()
    };
    let stretched = Region::Rectangle(Rectangle { left: -0.3, top: 0.2, right: 1.1, bottom: 0.9 });
    for region in Region::NAMED.map(|(_, region)| region).into_iter().chain([stretched]) {
        let area = region.area();
        let crop =
            if region == stretched { Crop::new(region.aligned(), (40, 15).into()) } else { Crop::aligned(region) };
        let [xs, ys] = ramps.each_ref().map(|ramp| crop.apply(ramp.view(), &landmarks).unwrap());
        for (row, column) in [(3, 3), (crop.size.rows - 4, crop.size.columns / 2)] {
            let u = area.left + area.width() * (column as f64 + 0.5) / crop.size.columns as f64;
            let v = area.top + area.height() * (row as f64 + 0.5) / crop.size.rows as f64;
            let errors = [
                f64::from(xs[[row, column]]) - (124.0 + 48.0 * u - 14.0 * v),
                f64::from(ys[[row, column]]) - (107.0 + 14.0 * u + 48.0 * v),
            ];
            assert!(errors.iter().all(|error| error.abs() < 1.1), "{region:?} {errors:?}");
        }
    }
}

#[test]
fn an_eye_by_its_corners_lies_midway_between_them() {
    let point = |(x, y)| Point { x, y };
    let corners = [(90.0, 52.0), (10.0, 50.0), (70.0, 56.0), (30.0, 46.0)].map(point);
    let landmarks = Landmarks { eye_corners: Some(corners), ..Landmarks::default() };
    assert_eq!(landmarks.eyes(Eyes::Corners), Ok([(20.0, 48.0), (80.0, 54.0)].map(point)));
    assert_eq!(landmarks.eyes(Eyes::Pupils), Err(perifuse::Lack::Eyes.into()));
}
