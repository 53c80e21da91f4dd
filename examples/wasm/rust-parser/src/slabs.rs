//! A global allocator that trades memory for speed. Small blocks are cut from a slab one after another, and
//! a slab is used again only when all of its blocks are free. The rest goes to the default allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

/// A slab is aligned to its size, so that a block's address leads to it.
const SLAB_BYTES: usize = 16 * 1024;
const SLABS_AT_ONCE: usize = 16;
const LARGEST_BLOCK: usize = 256;
const ALIGNMENT: usize = 8;

/// The start of a slab.
#[repr(align(8))]
struct Slab {
    /// Its live blocks, and one more while blocks are being cut from it.
    holders: usize,
    next_free: *mut Slab,
}

pub struct Slabs {
    current: Cell<*mut Slab>,
    used: Cell<usize>,
    free: Cell<*mut Slab>,
}

// SAFETY: wasm32-unknown-unknown has one thread.
unsafe impl Sync for Slabs {}

fn is_small(layout: Layout) -> bool {
    layout.size() <= LARGEST_BLOCK && layout.align() <= ALIGNMENT
}

impl Slabs {
    pub const fn new() -> Self {
        Self { current: Cell::new(null_mut()), used: Cell::new(SLAB_BYTES), free: Cell::new(null_mut()) }
    }

    unsafe fn release(&self, slab: *mut Slab) {
        (*slab).holders -= 1;
        if (*slab).holders == 0 {
            (*slab).next_free = self.free.replace(slab);
        }
    }

    /// False if memory has run out.
    #[cold]
    unsafe fn next_slab(&self) -> bool {
        if self.free.get().is_null() {
            let run = System.alloc(Layout::from_size_align_unchecked(SLABS_AT_ONCE * SLAB_BYTES, SLAB_BYTES));
            if run.is_null() {
                return false;
            }
            for index in 0..SLABS_AT_ONCE {
                let slab = run.add(index * SLAB_BYTES).cast::<Slab>();
                slab.write(Slab { holders: 0, next_free: self.free.replace(slab) });
            }
        }
        let slab = self.free.replace((*self.free.get()).next_free);
        (*slab).holders = 1;
        let full = self.current.replace(slab);
        if !full.is_null() {
            self.release(full);
        }
        self.used.set(std::mem::size_of::<Slab>());
        true
    }
}

// SAFETY: no part of a slab is handed out twice before all of its blocks have been freed.
unsafe impl GlobalAlloc for Slabs {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !is_small(layout) {
            return System.alloc(layout);
        }
        let size = (layout.size() + ALIGNMENT - 1) & !(ALIGNMENT - 1);
        if self.used.get() + size > SLAB_BYTES && !self.next_slab() {
            return null_mut();
        }
        let slab = self.current.get();
        (*slab).holders += 1;
        slab.cast::<u8>().add(self.used.replace(self.used.get() + size))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_small(layout) {
            self.release(block.sub(block as usize % SLAB_BYTES).cast());
        } else {
            System.dealloc(block, layout);
        }
    }
}
