#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    schedarium::fuzz::import(bytes);
});
