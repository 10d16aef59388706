//! The page.

fn main() {
    #[cfg(target_arch = "wasm32")]
    schedarium::app_main();
}
