#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = schedarium::fuzz::link(bytes));
