//! What batch policies need on a cluster of real nodes. There, counting free processors is not
//! enough: a reservation has to be for particular nodes.

mod bookings;
mod forecast;
mod promise;
mod queue;
mod select;

pub use bookings::NodeBookings;
pub use forecast::{Forecast, NodeSet};
pub use queue::NodeQueue;
pub use select::{best_nodes, choose_nodes, decision, grant};
