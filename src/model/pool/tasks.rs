//! What a pool's tasks ask for. A request may leave any resource unstated, which a `Shape` cannot.

use crate::model::units::{counted, mebibytes};
use crate::model::{
    JobData, JobId, MAX_GPUS_PER_NODE, NewJob, Shape, ShapeId, Trace, TraceBuilder, WHOLE_GPU,
    Workload,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub category: String,
    /// In the order of `Amounts`.
    pub asks: [Option<i64>; 4],
    pub priority: i64,
    /// The cores that it keeps busy, if that is known.
    pub busy_cores: Option<i64>,
    /// A library serves function calls. It is never queued, and is not replayed.
    pub is_library: bool,
}

impl Request {
    /// The least that it could be given.
    pub fn shape(&self) -> Shape {
        let [cores, memory, _, gpus] = self.asks.map(Option::unwrap_or_default);
        Shape::cpu_only(cores * 1000, memory)
            .with_gpus(gpus.min(i64::from(MAX_GPUS_PER_NODE) + 1) as u16, WHOLE_GPU)
    }

    pub fn describe(&self) -> String {
        let [cores, memory, disk, gpus] = self.asks.map(|asked| asked.map(|amount| amount as f64));
        let parts = [
            cores.map(|cores| counted(cores, "core")),
            memory.map(mebibytes),
            disk.map(|disk| mebibytes(disk) + " of disk"),
            gpus.filter(|&gpus| gpus > 0.0).map(|gpus| counted(gpus, "GPU")),
        ];
        let stated: Vec<String> = parts.into_iter().flatten().collect();
        if stated.is_empty() { "nothing, so a whole worker".into() } else { stated.join(", ") }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PoolTasks {
    /// By shape.
    pub requests: Vec<Request>,
    /// By row: the most MB of memory that it uses; 0 if that is not known.
    pub peaks: Arc<[u32]>,
}

impl Workload {
    pub fn request(&self, job: JobId) -> Option<&Request> {
        Some(&self.pool()?.requests[self[job].shape.index()])
    }

    pub fn set_requests(&mut self, requests: Vec<Request>, peaks: Arc<[u32]>) {
        self.shapes = requests.iter().map(Request::shape).collect();
        self.data = JobData::Pool(Arc::new(PoolTasks { requests, peaks }));
    }
}

#[derive(Default)]
pub struct PoolBuilder {
    pub trace: TraceBuilder,
    requests: IndexSet<Request, FxBuildHasher>,
    /// By row.
    shapes: Vec<ShapeId>,
    peaks: Vec<u32>,
}

impl PoolBuilder {
    /// The job's user is the request's category.
    pub fn push(&mut self, job: NewJob, request: &Request, peak_mb: u32) -> JobId {
        let known = self.requests.get_index_of(request);
        self.shapes.push(ShapeId(
            known.unwrap_or_else(|| self.requests.insert_full(request.clone()).0) as u32,
        ));
        self.peaks.push(peak_mb);
        self.trace.push(NewJob { user: &request.category, ..job }, Shape::cpu_only(0, 0))
    }

    pub fn finish(mut self) -> Trace {
        self.trace.user_label = "Category";
        let mut trace = self.trace.finish();
        let workload = Arc::make_mut(&mut trace.workload);
        workload.jobs.iter_mut().for_each(|job| job.shape = self.shapes[job.row as usize]);
        workload.set_requests(self.requests.into_iter().collect(), self.peaks.into());
        trace
    }
}
