// Leaks a vector on each round, through Rust's collections.
use std::collections::HashMap;

struct Registry<T>(Vec<HashMap<usize, Vec<T>>>);

impl<T: Clone> Registry<T> {
    #[inline(never)]
    fn enrol(&mut self, value: T) {
        self.0.push((0..4).map(|key| (key, vec![value.clone(); 2000])).collect());
    }
}

fn main() {
    let mut registry = Registry(Vec::new());
    loop {
        registry.enrol(1u8);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
