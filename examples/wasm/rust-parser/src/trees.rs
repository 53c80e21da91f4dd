//! Two ways to hold the same tree. Each function builds it, walks it, and gives its checksum.

use crate::document::{with_node, Reader};
use bumpalo::{collections::Vec as BumpVec, Bump};

struct Node {
    word: String,
    // A box for each node is how such trees are often written, and is the cost that this example shows.
    #[allow(clippy::vec_box)]
    children: Vec<Box<Node>>,
}

impl Node {
    fn read(reader: &mut Reader) -> Box<Self> {
        let has_children = reader.take('(');
        let mut node = Box::new(Self { word: reader.take_word().to_owned(), children: Vec::new() });
        while has_children && !reader.take(')') {
            node.children.push(Self::read(reader));
        }
        node
    }

    fn walk(&self, checksum: u64) -> u64 {
        let own = with_node(checksum, &self.word, self.children.len());
        self.children.iter().fold(own, |sum, child| child.walk(sum))
    }
}

pub fn parse_into_nodes(text: &str) -> u64 {
    Node::read(&mut Reader(text)).walk(0)
}

struct ArenaNode<'arena> {
    word: &'arena str,
    children: &'arena [&'arena ArenaNode<'arena>],
}

impl<'arena> ArenaNode<'arena> {
    fn read(reader: &mut Reader, arena: &'arena Bump) -> &'arena Self {
        let has_children = reader.take('(');
        let word = arena.alloc_str(reader.take_word());
        let mut children = BumpVec::new_in(arena);
        while has_children && !reader.take(')') {
            children.push(Self::read(reader, arena));
        }
        arena.alloc(Self { word, children: children.into_bump_slice() })
    }

    fn walk(&self, checksum: u64) -> u64 {
        let own = with_node(checksum, self.word, self.children.len());
        self.children.iter().fold(own, |sum, child| child.walk(sum))
    }
}

pub fn parse_into_arena(text: &str) -> u64 {
    let arena = Bump::new();
    ArenaNode::read(&mut Reader(text), &arena).walk(0)
}
