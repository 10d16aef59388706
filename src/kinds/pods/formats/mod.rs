//! Lists of pods and of nodes.

pub mod alibaba_2020;
pub mod alibaba_2025;
pub mod edge_log;
pub mod edge_tables;
pub mod exported;
pub mod job_table;
pub mod node_table;
pub mod openb;
pub mod pod_list;
