//! Runs a unit test's check under libFuzzer, which is how it reaches parsers that are private. See `tests/fuzz/run`.

use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::sync::OnceLock;

static CHECK: OnceLock<fn(&[u8])> = OnceLock::new();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK.get().expect("set before the fuzzer starts")(bytes));

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(argc: *mut c_int, argv: *mut *mut *mut c_char, callback: Callback) -> c_int;
    fn LLVMFuzzerTestOneInput(bytes: *const u8, length: usize) -> c_int;
}

/// Feeds `check` with mutations of `seeds` until it panics or the time is up, and then ends the process.
pub fn run(seeds: impl IntoIterator<Item = impl AsRef<[u8]>>, check: fn(&[u8])) {
    let variable = |name| std::env::var(name).expect("start this with tests/fuzz/run");
    let corpus = variable("FUZZ_CORPUS");
    for (number, seed) in seeds.into_iter().enumerate() {
        std::fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).expect("the corpus is a folder");
    }
    CHECK.set(check).expect("a process fuzzes one parser");
    let options = variable("FUZZ_OPTIONS");
    let arguments = ["fuzz", &corpus].into_iter().chain(options.lines());
    let mut arguments: Vec<_> = arguments.map(|word| CString::new(word).expect("no NUL").into_raw()).collect();
    let (mut count, mut first) = (arguments.len() as c_int, arguments.as_mut_ptr());
    // SAFETY: `first` points at `count` C strings, which are never freed.
    let status = unsafe { LLVMFuzzerRunDriver(&mut count, &mut first, LLVMFuzzerTestOneInput) };
    assert_eq!(status, 0);
}
