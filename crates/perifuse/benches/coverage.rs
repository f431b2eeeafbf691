//! Simulates how often intervals cover the truth, and how often equal systems get a verdict.
//! It prints a CSV row for each kind of data and rate, and fails if any is under the bar.
//!
//! The argument is the number of repeats, 1,000 by default. All data is synthetic.

#[path = "../tests/stages/simulation.rs"]
mod simulation;

use perifuse::fusion::Method;
use simulation::{Finding, World};

/// The number of features, with the noise that makes recognition easy and the noise that makes it hard.
const FEATURES: [(usize, [f64; 2]); 3] = [(4, [0.15, 0.4]), (32, [0.9, 1.3]), (512, [2.2, 2.8])];
/// The numbers of enrolled subjects and of strangers.
const PEOPLE: [(usize, usize); 5] = [(20, 0), (20, 10), (50, 25), (100, 38), (300, 100)];

fn worlds() -> Vec<World> {
    let mut worlds = Vec::new();
    for (enrolled, strangers) in PEOPLE {
        for (features, [easy, hard]) in FEATURES {
            let plain = World { method: Method::Concat, enrolled, strangers, features, noise: easy, unevenness: 0.0 };
            // With many features, a small change in a person's noise moves every distance far.
            let unevenness = 0.6 / (features as f64).sqrt();
            worlds.extend([plain, World { noise: hard, ..plain }, World { unevenness, ..plain }]);
            // Fitting on 300 subjects would take most of the time, and depends least on which they are.
            worlds.extend((enrolled <= 100).then_some(World { method: Method::Ffo2, noise: hard, ..plain }));
        }
    }
    worlds
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let repeats = argument.map_or(Ok(1000), |count| count.parse())?;
    println!("method,enrolled,strangers,features,noise,unevenness,rate,truth,coverage,false_verdicts,relative_width");
    let mut failures = 0;
    for world @ World { method, enrolled, strangers, features, noise, unevenness } in worlds() {
        for Finding { rate, truth, coverage, false_verdicts, relative_width } in world.study(repeats)? {
            print!("{method:?},{enrolled},{strangers},{features},{noise},{unevenness:.2},{rate:?},");
            println!("{truth:.4},{coverage:.3},{false_verdicts:.3},{relative_width:.2}");
            failures += usize::from(coverage < 0.925 || false_verdicts > 0.075);
        }
    }
    if failures > 0 { Err(format!("{failures} rows are under the bar").into()) } else { Ok(()) }
}
