//! The page's Web Worker.

fn main() {
    #[cfg(target_arch = "wasm32")]
    schedarium::worker_main();
}
