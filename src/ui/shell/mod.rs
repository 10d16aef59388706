//! What every screen shares: the store, the worker, tabs, dialogs and small controls.

pub mod actions;
pub mod api;
pub mod banners;
pub mod canvas;
pub mod client;
pub mod dialogs;
pub mod feeds;
pub mod keys;
pub mod store;
pub mod tabs;
pub mod widgets;
