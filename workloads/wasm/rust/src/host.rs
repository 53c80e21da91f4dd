use alloc::{string::String, vec};

mod imports {
    #[link(wasm_import_module = "heapsoak")]
    extern "C" {
        pub fn seed() -> u64;
        pub fn param_count() -> usize;
        pub fn param_name(index: usize, buffer: *mut u8, capacity: usize) -> usize;
        pub fn param_value(index: usize, buffer: *mut u8, capacity: usize) -> usize;
        pub fn log(text: *const u8, size: usize);
    }
}

/// The config's `seed`.
pub fn seed() -> u64 {
    // SAFETY: it touches no memory.
    unsafe { imports::seed() }
}

/// The value of one of the config's `params`.
pub fn param(name: &str) -> Option<String> {
    // SAFETY: it touches no memory.
    let count = unsafe { imports::param_count() };
    let index = (0..count).find(|&index| text(imports::param_name, index) == name)?;
    Some(text(imports::param_value, index))
}

/// Writes a line to the cell's log, since `wasm32-unknown-unknown` has no standard error.
pub fn log(line: &str) {
    // SAFETY: the host reads only these bytes.
    unsafe { imports::log(line.as_ptr(), line.len()) }
}

fn text(copy: unsafe extern "C" fn(usize, *mut u8, usize) -> usize, index: usize) -> String {
    // SAFETY: the host writes at most `capacity` bytes, and gives the whole length.
    unsafe {
        let mut bytes = vec![0; copy(index, core::ptr::null_mut(), 0)];
        copy(index, bytes.as_mut_ptr(), bytes.len());
        String::from_utf8(bytes).unwrap_or_default()
    }
}
