//! For WebAssembly workloads of heapsoak: a counting allocator, the seed and `params`.
//!
//! A counting build wraps its global allocator, whichever that is:
//!
//! ```ignore
//! heapsoak::counting_allocator!(std::alloc::System, std::alloc::System);
//! ```
#![no_std]

extern crate alloc;

mod counting;
#[cfg(target_arch = "wasm32")]
mod host;

pub use counting::Counting;
#[cfg(target_arch = "wasm32")]
pub use host::{log, param, seed};
