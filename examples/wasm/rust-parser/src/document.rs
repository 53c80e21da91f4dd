//! A document is one element: a word, or "(word element element ...)".

/// A 64-bit linear congruential generator, of which only the upper half is used.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1))
    }

    fn between(&mut self, low: u32, high: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        low + (((self.0 >> 32) * u64::from(high - low + 1)) >> 32) as u32
    }
}

/// Adds a node to the hash of a tree's words and shape. Nodes come in document order.
pub fn with_node(checksum: u64, word: &str, children: usize) -> u64 {
    let sum =
        word.bytes().fold(children as u64, |sum, letter| sum.wrapping_mul(31).wrapping_add(letter.into()));
    (checksum ^ sum).wrapping_mul(0x100_0000_01B3)
}

#[derive(Default)]
pub struct Document {
    pub text: String,
    /// What a correct tree of it gives.
    pub checksum: u64,
}

impl Document {
    pub fn generate(random: &mut Random, nodes: u32) -> Self {
        let mut document = Self::default();
        document.write_element(random, nodes);
        document.text.shrink_to_fit();
        document
    }

    fn write_element(&mut self, random: &mut Random, nodes: u32) {
        let children = random.between(2, 8).min(nodes - 1);
        let length = if random.between(0, 2) == 0 { random.between(24, 60) } else { random.between(2, 10) };
        let word: String = (0..length).map(|_| char::from(b'a' + random.between(0, 25) as u8)).collect();
        self.checksum = with_node(self.checksum, &word, children as usize);
        if children == 0 {
            return self.text.push_str(&word);
        }
        self.text.push('(');
        self.text.push_str(&word);
        let mut left = nodes - 1;
        for siblings in (1..=children).rev() {
            let share = if siblings == 1 { left } else { random.between(1, 2 * (left / siblings) - 1) };
            self.text.push(' ');
            self.write_element(random, share);
            left -= share;
        }
        self.text.push(')');
    }
}

/// Steps through a document's text.
pub struct Reader<'text>(pub &'text str);

impl<'text> Reader<'text> {
    /// Takes the bracket if it is next.
    pub fn take(&mut self, bracket: char) -> bool {
        self.0 = self.0.strip_prefix(' ').unwrap_or(self.0);
        self.0.strip_prefix(bracket).map(|rest| self.0 = rest).is_some()
    }

    pub fn take_word(&mut self) -> &'text str {
        let (word, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_lowercase).count());
        self.0 = rest;
        word
    }
}
