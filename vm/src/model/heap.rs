//! The heap against a list of blocks, each filled with one byte.

use super::{Random, for_each_seed};
use crate::heap::{Heap, MAX_CELL, class_of};

struct Block {
    start: *mut u8,
    size: usize,
    filling: u8,
    is_old: bool,
}

impl Block {
    fn new(heap: &mut Heap, random: &mut Random) -> Block {
        let largest = [64, 300, 2 * MAX_CELL][random.below(3)];
        let size = 1 + random.below(largest);
        let block =
            Block { start: heap.block(size).unwrap(), size, filling: random.below(200) as u8, is_old: false };
        // SAFETY: the heap has just given that many bytes.
        unsafe { block.start.write_bytes(block.filling, size) };
        block
    }

    fn is_intact(&self) -> bool {
        // SAFETY: it has been marked in every collection since it was filled.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }.iter().all(|&byte| byte == self.filling)
    }

    fn bytes(&self) -> usize {
        if self.size <= MAX_CELL { class_of(self.size).1 } else { self.size }
    }
}

#[test]
fn each_size_has_the_smallest_class_that_holds_it() {
    for size in 1..=MAX_CELL {
        let (class, cell) = class_of(size);
        assert!(cell >= size && cell.is_multiple_of(16));
        assert!(class_of(cell) == (class, cell) && (size == 1 || class_of(size - 1).0 + 1 >= class));
    }
}

#[test]
fn marked_blocks_survive_and_the_others_are_given_back() {
    for_each_seed(1, |vm, random| {
        let heap = &mut vm.heap;
        heap.clear_marks();
        heap.sweep(true);
        let (empty, mut blocks) = (heap.bytes_in_use(), Vec::new());
        for _ in 0..12 {
            let major = random.one_in(3);
            if major {
                heap.clear_marks();
            }
            // A major collection marks while allocation goes on.
            blocks.extend((0..random.below(400)).map(|_| Block::new(heap, random)));
            blocks.retain(|block| block.is_old && !major || !random.one_in(3));
            blocks
                .iter()
                .filter(|block| major || !block.is_old)
                .for_each(|block| Heap::mark_block(block.start, block.size));
            blocks.iter_mut().for_each(|block| block.is_old = true);
            heap.sweep(major);
            assert!(blocks.iter().all(Block::is_intact));
            assert_eq!(heap.bytes_in_use() - empty, blocks.iter().map(Block::bytes).sum());
        }
    });
}
