use core::alloc::{GlobalAlloc, Layout};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SIZE_CLASSES: usize = 29;

/// heapsoak reads this as it lies in memory.
#[repr(C)]
struct Counts {
    allocations: AtomicU64,
    frees: AtomicU64,
    requested_bytes: AtomicU64,
    live_bytes: AtomicU64,
    peak_live_bytes: AtomicU64,
    /// Up to 8 bytes, up to 16, and so on. The last has no limit.
    sizes: [AtomicU64; SIZE_CLASSES],
}

/// Counts what passes through to another allocator. It changes no size or alignment.
pub struct Counting<A> {
    inner: A,
    counts: Counts,
}

/// Makes `$value`, of type `$allocator`, the global allocator, counted, and exports `heapsoak_counts`.
#[macro_export]
macro_rules! counting_allocator {
    ($allocator:ty, $value:expr) => {
        #[global_allocator]
        static HEAPSOAK_ALLOCATOR: $crate::Counting<$allocator> = $crate::Counting::new($value);

        #[no_mangle]
        pub extern "C" fn heapsoak_counts() -> *const u8 {
            HEAPSOAK_ALLOCATOR.counts()
        }
    };
}

impl<A> Counting<A> {
    pub const fn new(inner: A) -> Self {
        // An array can repeat a constant, where it cannot copy an atomic.
        #[allow(clippy::declare_interior_mutable_const)]
        const ZERO: AtomicU64 = AtomicU64::new(0);
        let counts = Counts {
            allocations: ZERO,
            frees: ZERO,
            requested_bytes: ZERO,
            live_bytes: ZERO,
            peak_live_bytes: ZERO,
            sizes: [ZERO; SIZE_CLASSES],
        };
        Self { inner, counts }
    }

    /// What the export `heapsoak_counts` gives.
    pub fn counts(&self) -> *const u8 {
        (&self.counts as *const Counts).cast()
    }

    fn allocated(&self, block: *mut u8, size: usize) -> *mut u8 {
        if !block.is_null() {
            let (counts, size) = (&self.counts, size as u64);
            let size_class = size.max(8).next_power_of_two().trailing_zeros() as usize - 3;
            counts.sizes[size_class.min(SIZE_CLASSES - 1)].fetch_add(1, Relaxed);
            counts.allocations.fetch_add(1, Relaxed);
            counts.requested_bytes.fetch_add(size, Relaxed);
            let live = counts.live_bytes.fetch_add(size, Relaxed) + size;
            counts.peak_live_bytes.fetch_max(live, Relaxed);
        }
        block
    }

    fn freed(&self, size: usize) {
        self.counts.frees.fetch_add(1, Relaxed);
        self.counts.live_bytes.fetch_sub(size as u64, Relaxed);
    }
}

// SAFETY: every request goes to `inner` as it came, and its answer comes back unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counting<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.allocated(self.inner.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.allocated(self.inner.alloc_zeroed(layout), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.freed(layout.size());
        self.inner.dealloc(block, layout);
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let moved = self.inner.realloc(block, layout, new_size);
        if !moved.is_null() {
            self.freed(layout.size());
        }
        self.allocated(moved, new_size)
    }
}
