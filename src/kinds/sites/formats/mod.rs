//! What is known of several supercomputers.

pub mod site_profiles;
pub mod site_waits;
