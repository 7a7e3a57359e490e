//! Which node of the reference's hash part each key is in.
//!
//! Every key has a *home* node, which its hash picks. A new key takes its home if no value is there. Otherwise one
//! of the two keys goes to the highest node that has never been used: the new one if the other is at home too, and
//! else the other. When no such node is left, the hash part is full.
//!
//! Nothing is looked up here, so there are no chains, and keys that collide cost no more than others.
//!
//! Invariant: `nodes` and the lists of places are each other's inverse.

/// What holds a key in the table itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// The field with this index.
    Field(u32),
    /// The element that is this far after the end of the reference's array part.
    Overflow(u32),
}

/// What a placement asks about the keys of its table.
pub trait Keys {
    /// The home of a key among `node_count` nodes.
    fn home(&self, holder: Holder, node_count: usize) -> usize;

    /// Whether its value is nil.
    fn is_removed(&self, holder: Holder) -> bool;
}

/// A holder and whether its key is at home, or one of two marks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node(u32);

impl Node {
    const UNUSED: Node = Node(0);
    /// It has a removed key that the table has forgotten.
    const VACATED: Node = Node(1);

    fn new(holder: Holder, is_home: bool) -> Node {
        let code = match holder {
            Holder::Field(index) => (index + 1) << 2,
            Holder::Overflow(index) => (index + 1) << 2 | 2,
        };
        Node(code | u32::from(is_home))
    }

    #[inline(always)]
    fn holder(self) -> Option<Holder> {
        let index = (self.0 >> 2).checked_sub(1)?;
        Some(if self.0 & 2 == 0 { Holder::Field(index) } else { Holder::Overflow(index) })
    }

    fn is_home(self) -> bool {
        self.0 & 1 != 0
    }

    fn displaced(self) -> Node {
        Node(self.0 & !1)
    }

    fn at_home(self) -> Node {
        Node(self.0 | 1)
    }
}

/// The keys that a rehash moves, each with room for its new home.
pub struct Survivors(Vec<(Node, u32)>);

impl Survivors {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn holders(&self) -> impl Iterator<Item = Holder> {
        self.0.iter().filter_map(|(node, _)| node.holder())
    }

    pub fn keep_only_fields(&mut self) {
        self.0.retain(|(node, _)| matches!(node.holder(), Some(Holder::Field(_))));
    }
}

/// In a list of places: the key has no node.
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    nodes: Box<[Node]>,
    /// The node of each field, and of each overflowing element.
    field_places: Vec<u32>,
    #[expect(clippy::box_collection, reason = "few tables have any, and many have a placement")]
    overflow_places: Option<Box<Vec<u32>>>,
    /// No node from here on is unused.
    unused: u32,
    /// Some field that it knows of has lost its node.
    has_evicted: bool,
}

impl Placement {
    /// The count is 0 or a power of two.
    pub fn new(node_count: usize) -> Placement {
        Placement {
            nodes: vec![Node::UNUSED; node_count].into(),
            unused: node_count as u32,
            ..Placement::default()
        }
    }

    /// The most memory that it takes to fill so many nodes with so many keys, with the lists that a rehash makes.
    pub fn working_bytes(node_count: usize, key_count: usize) -> usize {
        node_count * size_of::<Node>() + key_count * 32
    }

    pub fn bytes(&self) -> usize {
        let places =
            self.field_places.capacity() + self.overflow_places.as_ref().map_or(0, |list| list.capacity());
        size_of::<Placement>() + (self.nodes.len() + places) * size_of::<u32>()
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many of the first fields have had their turn.
    #[inline(always)]
    pub fn known_fields(&self) -> usize {
        self.field_places.len()
    }

    pub fn has_evicted(&self) -> bool {
        self.has_evicted
    }

    #[inline(always)]
    pub fn holder_at(&self, node: usize) -> Option<Holder> {
        self.nodes.get(node)?.holder()
    }

    #[inline]
    pub fn node_of(&self, holder: Holder) -> Option<usize> {
        let place = match holder {
            Holder::Field(index) => self.field_places.get(index as usize),
            Holder::Overflow(index) => self.overflow_places.as_ref()?.get(index as usize),
        };
        place.filter(|&&node| node != NOWHERE).map(|&node| node as usize)
    }

    /// Whether the key has a node other than its home. A removed key that has not may be forgotten, since it would
    /// come back to the same node anyway.
    pub fn is_displaced(&self, holder: Holder) -> bool {
        self.node_of(holder).is_some_and(|node| !self.nodes[node].is_home())
    }

    pub fn is_vacated(&self, node: usize) -> bool {
        self.nodes.get(node) == Some(&Node::VACATED)
    }

    /// Whether a key fits without a rehash, given how to find its home among some nodes.
    #[inline(always)]
    pub fn has_room(&self, home: impl FnOnce(usize) -> usize, keys: &impl Keys) -> bool {
        // The home comes first: a search for a spare node is paid for only by the collision or rehash that follows.
        !self.nodes.is_empty() && !self.has_value_at(home(self.nodes.len()), keys) || self.spare().is_some()
    }

    /// Gives a node to a key that has none, and returns the lowest node that has got a key. None if it is full.
    #[inline(always)]
    pub fn try_insert(&mut self, new: Holder, keys: &impl Keys) -> Option<usize> {
        self.try_insert_by(
            new,
            #[inline(always)]
            |node_count| keys.home(new, node_count),
            keys,
        )
    }

    /// As `try_insert`, given how to find the key's home. The table need not have the key yet.
    #[inline(always)]
    pub fn try_insert_by(
        &mut self,
        new: Holder,
        home: impl FnOnce(usize) -> usize,
        keys: &impl Keys,
    ) -> Option<usize> {
        if self.nodes.is_empty() {
            return None;
        }
        let home = home(self.nodes.len());
        if self.has_value_at(home, keys) {
            let spare = self.collide(home, Node::new(new, false))?;
            self.note_place(home);
            self.note_place(spare);
            return Some(home.min(spare));
        }
        if let Some(removed) = self.nodes[home].holder() {
            *self.place_mut(removed) = NOWHERE;
            self.has_evicted |= matches!(removed, Holder::Field(_));
        }
        self.nodes[home] = Node::new(new, true);
        *self.place_mut(new) = home as u32;
        Some(home)
    }

    /// The highest node that has never been used.
    #[inline(always)]
    fn spare(&self) -> Option<usize> {
        self.nodes[..self.unused as usize].iter().rposition(|&node| node == Node::UNUSED)
    }

    /// Makes room for `new`, whose home has a key with a value, and returns the spare node that one of the two gets.
    #[inline(always)]
    fn collide(&mut self, home: usize, new: Node) -> Option<usize> {
        let spare = self.spare();
        self.unused = spare.unwrap_or(0) as u32;
        let other = self.nodes[home];
        (self.nodes[spare?], self.nodes[home]) =
            if other.is_home() { (new, other) } else { (other, new.at_home()) };
        spare
    }

    /// The keys that have values, in the order in which a rehash moves them.
    #[inline(always)]
    pub fn survivors(&self, goes_backwards: bool, keys: &impl Keys) -> Survivors {
        let mut survivors: Vec<_> = self.nodes.iter().map(|node| (node.displaced(), 0)).collect();
        let mut count = 0;
        // Which keys have been removed is hard to predict, so this does not branch on it.
        for index in 0..survivors.len() {
            survivors[count] = survivors[index];
            count += usize::from(self.has_value_at(index, keys));
        }
        survivors.truncate(count);
        if goes_backwards {
            survivors.reverse();
        }
        Survivors(survivors)
    }

    /// Starts again with `node_count` nodes, and inserts `survivors`, which fit.
    #[inline(always)]
    pub fn rehash(&mut self, node_count: usize, mut survivors: Survivors, keys: &impl Keys) {
        // Reading the keys first lets their cache misses overlap.
        for (node, home) in &mut survivors.0 {
            if let Some(holder) = node.holder() {
                *home = keys.home(holder, node_count) as u32;
            }
        }
        self.refill(node_count, &survivors);
    }

    fn refill(&mut self, node_count: usize, survivors: &Survivors) {
        if node_count == self.nodes.len() {
            self.nodes.fill(Node::UNUSED);
        } else {
            self.nodes = vec![Node::UNUSED; node_count].into();
        }
        let was_placed = (!self.has_evicted).then(|| self.placed_fields());
        self.unused = node_count as u32;
        for &(node, home) in &survivors.0 {
            match &mut self.nodes[home as usize] {
                free @ &mut Node::UNUSED => *free = node.at_home(),
                _ => _ = self.collide(home as usize, node).expect("they fit"),
            }
        }
        self.field_places.fill(NOWHERE);
        self.overflow_places = None;
        (0..node_count).for_each(|node| self.note_place(node));
        self.has_evicted = was_placed.is_none_or(|count| self.placed_fields() < count);
    }

    fn placed_fields(&self) -> usize {
        self.field_places.iter().filter(|&&place| place != NOWHERE).count()
    }

    /// Inserts `fields`, which fit, in a new placement. They may come in any order, and leave others out.
    pub fn fill(&mut self, fields: impl Iterator<Item = Holder>, keys: &impl Keys) {
        let count = fields.map(|field| self.try_insert(field, keys).expect("they fit")).count();
        self.has_evicted = count < self.field_places.len();
    }

    /// Follows a table that drops the fields for which `keeps` is false, and closes the gaps.
    pub fn compact(&mut self, mut keeps: impl FnMut(&Placement, u32) -> bool) {
        let mut kept = 0;
        self.has_evicted = false;
        for index in 0..self.field_places.len() {
            let place = self.field_places[index];
            let is_kept = keeps(self, index as u32);
            if let Some(node) = self.nodes.get_mut(place as usize) {
                *node = if is_kept { Node::new(Holder::Field(kept), node.is_home()) } else { Node::VACATED };
            }
            if is_kept {
                self.has_evicted |= place == NOWHERE;
                self.field_places[kept as usize] = place;
                kept += 1;
            }
        }
        self.field_places.truncate(kept as usize);
        self.field_places.shrink_to(4 * kept as usize + 64);
    }

    /// Counts the first `count` fields as known. Those that are new have no node.
    pub fn know_fields(&mut self, count: usize) {
        if count > self.field_places.len() {
            self.field_places.resize(count, NOWHERE);
            self.has_evicted = true;
        }
    }

    #[inline(always)]
    fn has_value_at(&self, node: usize, keys: &impl Keys) -> bool {
        matches!(self.nodes[node].holder(), Some(holder) if !keys.is_removed(holder))
    }

    #[inline(always)]
    fn note_place(&mut self, node: usize) {
        if let Some(holder) = self.nodes[node].holder() {
            *self.place_mut(holder) = node as u32;
        }
    }

    #[inline(always)]
    fn place_mut(&mut self, holder: Holder) -> &mut u32 {
        let (places, index) = match holder {
            Holder::Field(index) => (&mut self.field_places, index as usize),
            Holder::Overflow(index) => (&mut **self.overflow_places.get_or_insert_default(), index as usize),
        };
        if places.len() == index {
            places.push(NOWHERE);
        } else if places.len() < index {
            lengthen(places, index + 1);
        }
        &mut places[index]
    }
}

#[inline(never)]
fn lengthen(places: &mut Vec<u32>, len: usize) {
    places.resize(len, NOWHERE);
}
