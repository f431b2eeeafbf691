//! The only place that names the runtime.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{ArrayD, ArrayView4};
use rten::{Dimension, Model, NodeId, RunOptions, ThreadPool, Value, ValueView};

thread_local! {
    /// A network runs on one thread, and several images run at once. That is faster than sharing out one
    /// image, and no result depends on the number of threads.
    static ONE_THREAD: Arc<ThreadPool> = ThreadPool::with_num_threads(1).into();
}

/// Maps the numbers below `count` on as many plain threads as rayon's pool has. Use it in place of rayon
/// around networks: a rayon thread that waited for one would start ever more items in the meantime.
pub fn map_on_threads<T: Send>(count: usize, map: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let work = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count);
        Vec::from_iter(turns.map(|index| (index, map(index))))
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..rayon::current_num_threads().min(count)).map(|_| scope.spawn(work)));
        threads.into_iter().flat_map(|thread| thread.join().expect("no worker panics")).collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A model with one input. Its errors are the runtime's own words, which name the operator or the shape.
pub struct Network {
    model: Model,
    input: NodeId,
}

impl Network {
    pub fn load(bytes: Vec<u8>) -> Result<Self, String> {
        let model = Model::load(bytes).map_err(|error| error.to_string())?;
        match *model.input_ids() {
            [input] if !model.output_ids().is_empty() => Ok(Self { model, input }),
            ref inputs => {
                Err(format!("it has {} inputs, and must have one image as its input and an output", inputs.len()))
            }
        }
    }

    /// The length of each axis of the input, where that is fixed.
    pub fn input_shape(&self) -> Option<Vec<Option<usize>>> {
        let length = |dimension| match dimension {
            Dimension::Fixed(length) => Some(length),
            Dimension::Symbolic(_) => None,
        };
        Some(self.model.input_shape(0)?.into_iter().map(length).collect())
    }

    pub fn first_output(&self) -> NodeId {
        self.model.output_ids()[0]
    }

    pub fn output_named(&self, name: &str) -> Result<NodeId, String> {
        self.model.find_node(name).ok_or_else(|| format!("it has no output `{name}`"))
    }

    pub fn run(&self, input: ArrayView4<f32>, outputs: &[NodeId]) -> Result<Vec<ArrayD<f32>>, String> {
        let input = input.as_standard_layout();
        let values = ValueView::from_shape(input.shape(), input.as_slice().expect("standard layout"));
        let inputs = vec![(self.input, values.map_err(|error| error.to_string())?.into())];
        let options = RunOptions::default().with_thread_pool(Some(ONE_THREAD.with(Arc::clone)));
        let results = self.model.run(inputs, outputs, Some(options)).map_err(|error| error.to_string())?;
        results.into_iter().map(array_of).collect()
    }
}

fn array_of(value: Value) -> Result<ArrayD<f32>, String> {
    use rten_tensor::{AsView, Layout};
    let Value::FloatTensor(tensor) = value else { return Err("its output does not hold floats".into()) };
    ArrayD::from_shape_vec(tensor.shape(), tensor.to_vec()).map_err(|error| error.to_string())
}
