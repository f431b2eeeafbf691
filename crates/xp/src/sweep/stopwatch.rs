//! How long each stage took.

use std::sync::Mutex;
use std::time::Instant;

#[derive(Debug, Clone)]
pub struct Lap {
    pub stage: String,
    /// How many images, views, fits, runs or probes it covers.
    pub items: usize,
    pub seconds: f64,
}

#[derive(Debug, Default)]
pub struct Stopwatch(Mutex<Vec<Lap>>);

impl Stopwatch {
    pub fn time<T>(&self, stage: &str, items: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(stage, items, start.elapsed().as_secs_f64());
        result
    }

    /// As [`Self::time`], but without the stages that `work` times itself.
    pub fn time_rest<T>(&self, stage: &str, items: usize, work: impl FnOnce() -> T) -> T {
        let (start, before) = (Instant::now(), self.total());
        let result = work();
        self.add(stage, items, start.elapsed().as_secs_f64() - (self.total() - before));
        result
    }

    fn total(&self) -> f64 {
        self.laps().iter().map(|lap| lap.seconds).sum()
    }

    pub fn add(&self, stage: &str, items: usize, seconds: f64) {
        let mut laps = self.0.lock().expect("no holder panics");
        match laps.iter_mut().find(|lap| lap.stage == stage) {
            Some(lap) => (lap.items, lap.seconds) = (lap.items + items, lap.seconds + seconds),
            None => laps.push(Lap { stage: stage.into(), items, seconds }),
        }
    }

    pub fn laps(&self) -> Vec<Lap> {
        self.0.lock().expect("no holder panics").clone()
    }
}
