//! A simulation that Python code schedules.

use crate::{Error, Run, refused};
use pyo3::prelude::*;

#[pyclass(frozen, module = "schedarium")]
pub struct Job(schedarium::Job);

#[pymethods]
impl Job {
    #[getter]
    fn index(&self) -> usize {
        self.0.index
    }

    #[getter]
    fn submit_s(&self) -> f64 {
        self.0.submit_s
    }

    #[getter]
    fn limit_s(&self) -> f64 {
        self.0.limit_s
    }

    #[getter]
    fn cpus(&self) -> f64 {
        self.0.cpus
    }

    #[getter]
    fn gpus(&self) -> f64 {
        self.0.gpus
    }

    #[getter]
    fn node_count(&self) -> usize {
        self.0.node_count
    }

    #[getter]
    fn start_s(&self) -> Option<f64> {
        self.0.start_s
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// Empty once it is finished.
#[pyclass(unsendable, module = "schedarium")]
pub struct Simulation(Option<schedarium::Simulation>);

impl From<schedarium::Simulation> for Simulation {
    fn from(simulation: schedarium::Simulation) -> Simulation {
        Simulation(Some(simulation))
    }
}

fn finished() -> PyErr {
    Error::new_err("this simulation is finished")
}

impl Simulation {
    fn open(&mut self) -> PyResult<&mut schedarium::Simulation> {
        self.0.as_mut().ok_or_else(finished)
    }
}

#[pymethods]
impl Simulation {
    fn advance(&mut self) -> PyResult<bool> {
        Ok(self.open()?.advance())
    }

    fn finish(&mut self) -> PyResult<Run> {
        self.0.take().ok_or_else(finished)?.finish().map(Run).map_err(refused)
    }

    #[getter]
    fn now_s(&mut self) -> PyResult<f64> {
        Ok(self.open()?.now_s())
    }

    fn waiting(&mut self) -> PyResult<Vec<Job>> {
        Ok(self.open()?.waiting().into_iter().map(Job).collect())
    }

    fn running(&mut self) -> PyResult<Vec<Job>> {
        Ok(self.open()?.running().into_iter().map(Job).collect())
    }

    fn user(&mut self, job: &Job) -> PyResult<String> {
        Ok(self.open()?.user(&job.0).into())
    }

    fn free(&mut self) -> PyResult<Vec<(f64, f64)>> {
        Ok(self.open()?.free().into_iter().map(Into::into).collect())
    }

    fn nodes_for(&mut self, job: &Job) -> PyResult<Vec<usize>> {
        Ok(self.open()?.nodes_for(&job.0))
    }

    fn fits(&mut self, job: &Job) -> PyResult<bool> {
        Ok(self.open()?.fits(&job.0))
    }

    #[pyo3(signature = (job, nodes = None))]
    fn start(&mut self, job: &Job, nodes: Option<Vec<usize>>) -> PyResult<()> {
        match nodes {
            Some(nodes) => self.open()?.start_on(&job.0, &nodes).map_err(refused),
            None => self.open()?.start(&job.0).map_err(refused),
        }
    }

    fn wake_at(&mut self, time_s: f64) -> PyResult<()> {
        self.open().map(|simulation| simulation.wake_at(time_s))
    }
}
