//! A parser that builds a tree for each request and throws it away. With `variant: nodes` every node has
//! heap blocks of its own, and with `variant: arena` all of them come from a `bumpalo` arena.

mod document;
#[cfg(feature = "slabs")]
mod slabs;
mod trees;

use document::{Document, Random};
use std::cell::RefCell;

#[cfg(feature = "slabs")]
#[global_allocator]
static ALLOCATOR: slabs::Slabs = slabs::Slabs::new();

#[cfg(feature = "counting")]
heapsoak::counting_allocator!(std::alloc::System, std::alloc::System);

const DOCUMENTS: usize = 8;
const NODES: u32 = 87_000;

struct Parser {
    parse: fn(&str) -> u64,
    documents: Vec<Document>,
    calls: usize,
    checksum: u64,
}

thread_local!(static PARSER: RefCell<Option<Parser>> = RefCell::default());

fn with_parser<T>(work: impl FnOnce(&mut Parser) -> T) -> T {
    PARSER.with(|parser| work(parser.borrow_mut().as_mut().expect("heapsoak_init has run")))
}

#[no_mangle]
pub extern "C" fn heapsoak_init() -> i32 {
    let parse = match heapsoak::param("variant").as_deref() {
        None | Some("nodes") => trees::parse_into_nodes,
        Some("arena") => trees::parse_into_arena,
        Some(_) => {
            heapsoak::log("variant must be nodes or arena");
            return 1;
        }
    };
    let mut random = Random::new(heapsoak::seed());
    let documents = (0..DOCUMENTS).map(|_| Document::generate(&mut random, NODES)).collect();
    let parser = Parser { parse, documents, calls: 0, checksum: 0 };
    PARSER.with(|place| place.replace(Some(parser)));
    0
}

#[no_mangle]
pub extern "C" fn heapsoak_call(_state: *mut u8, _data: *const u8, _size: usize) -> i32 {
    with_parser(|parser| {
        let document = &parser.documents[parser.calls % DOCUMENTS];
        parser.calls += 1;
        parser.checksum = (parser.parse)(&document.text);
        i32::from(parser.checksum != document.checksum)
    })
}

#[no_mangle]
pub extern "C" fn heapsoak_checksum(_state: *mut u8) -> u64 {
    with_parser(|parser| parser.checksum)
}
