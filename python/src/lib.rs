//! The engine's side of the Python package. `schedarium/_engine.pyi` describes it.

mod stepping;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};
use schedarium::{Column, Scenario};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// Between two looks for Ctrl-C.
const GLANCE: Duration = Duration::from_millis(50);

pyo3::create_exception!(
    schedarium,
    Error,
    PyValueError,
    "An input, a setting or an action was refused."
);

fn refused(error: schedarium::Error) -> PyErr {
    Error::new_err(error.to_string())
}

/// Does the work on a thread of its own, without the GIL, and tells it to stop on Ctrl-C.
fn interruptibly<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Arc<AtomicBool>) -> Result<T, schedarium::Error> + Send + 'static,
) -> PyResult<T> {
    let (stop, (sender, receiver)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let told = stop.clone();
    std::thread::spawn(move || _ = sender.send(work(&told)));
    py.detach(move || {
        loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(result) => return result.map_err(refused),
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(Error::new_err("the engine failed"));
                }
                Err(mpsc::RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                    .inspect_err(|_| stop.store(true, Relaxed))?,
            }
        }
    })
}

fn scenario(policy: Option<&str>, settings: Vec<(String, String)>, seed: Option<u64>) -> Scenario {
    let seeded = seed.into_iter().fold(Scenario::default(), Scenario::seed);
    let base = policy.into_iter().fold(seeded, Scenario::policy);
    settings.iter().fold(base, |scenario, (key, value)| scenario.set(key, value))
}

#[pyclass(frozen)]
struct Input(schedarium::Input);

#[pymethods]
impl Input {
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>) -> PyResult<Input> {
        interruptibly(py, |_| schedarium::Input::open(paths)).map(Input)
    }

    fn run(
        &self,
        py: Python,
        policy: Option<&str>,
        settings: Vec<(String, String)>,
        seed: Option<u64>,
    ) -> PyResult<Run> {
        let (input, scenario) = (self.0.clone(), scenario(policy, settings, seed));
        interruptibly(py, move |stop| input.stopping_on(stop).run(&scenario)).map(Run)
    }

    fn begin(
        &self,
        settings: Vec<(String, String)>,
        seed: Option<u64>,
    ) -> PyResult<stepping::Simulation> {
        self.0.begin(&scenario(None, settings, seed)).map(Into::into).map_err(refused)
    }

    fn ask(&self, py: Python, command: Vec<String>) -> PyResult<String> {
        let input = self.0.clone();
        interruptibly(py, move |stop| input.stopping_on(stop).ask(&command))
    }
}

#[pyclass(frozen)]
struct Run(schedarium::Run);

#[pymethods]
impl Run {
    fn json(&self) -> String {
        self.0.to_json()
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&'static str, Bound<'py, PyAny>)>> {
        let convert = |(key, column)| match column {
            Column::Texts(texts) => Ok((key, PyList::new(py, texts)?.into_any())),
            Column::Numbers(numbers) => {
                let bytes: Vec<u8> = numbers.into_iter().flat_map(f64::to_ne_bytes).collect();
                Ok((key, PyByteArray::new(py, &bytes).into_any()))
            }
        };
        self.0.columns().into_iter().map(convert).collect()
    }

    fn link(&self) -> Option<String> {
        self.0.link()
    }

    fn chart(&self) -> PyResult<String> {
        self.0.chart().map_err(refused)
    }
}

#[pymodule]
mod _engine {
    #[pymodule_export]
    use super::stepping::{Job, Simulation};
    #[pymodule_export]
    use super::{Error, Input, Run};
}
