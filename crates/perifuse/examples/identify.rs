use perifuse::image::Image;
use perifuse::{Recipe, Recognizer, Sample};

/// A stand-in for a photo's crops: a texture for each subject, shifted a little in each shot.
fn shot(subject: usize, shift: usize) -> Sample {
    let texture = |(row, column): (usize, usize)| {
        let (y, x) = (row as f64, (column + shift) as f64);
        (128.0 + 60.0 * (0.05 * (subject + 2) as f64 * x).sin() + 60.0 * (0.3 * y + subject as f64).cos()) as u8
    };
    Sample { face: Image::from_shape_fn((150, 130), texture), periocular: Image::from_shape_fn((50, 130), texture) }
}

fn main() -> perifuse::Result<()> {
    let subjects = [0, 0, 1, 1, 2, 2];
    let samples: Vec<Sample> =
        subjects.iter().zip([0, 2].iter().cycle()).map(|(&subject, &shift)| shot(subject, shift)).collect();

    // The paper's system: WD-LBP, PCA, CCA and FFO2.
    let recognizer = Recognizer::fit(&Recipe::default(), &samples, &subjects)?;
    let gallery = recognizer.enrol(&samples, &subjects)?;

    let best = recognizer.identify(&gallery, &[shot(1, 1)])?[0][0];
    println!("subject {} at distance {:.2}", best.subject, best.distance);
    assert_eq!(best.subject, 1);
    Ok(())
}
