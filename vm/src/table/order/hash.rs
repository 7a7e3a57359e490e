//! The references' hash functions. They only decide the order of keys: look-ups use seeded hashes of our own.

use semantics::rules::runtime::NumberHash;

use crate::heap::Gc;
use crate::object::Str;
use crate::value::{Tag, Val};

/// The home of `key` among `node_count` nodes, which is a power of two. The key is in the form of a `Key`, or is
/// dead and has its hash as its payload.
#[inline(always)]
pub fn home(key: Val, node_count: usize, numbers: NumberHash) -> usize {
    let odd = (node_count as u32 - 1) | 1;
    if key.tag == Tag::Int && numbers == NumberHash::Halves {
        (sum_of_halves(key.bits as i64 as f64) % odd) as usize
    } else if key.tag == Tag::Int && numbers == NumberHash::Remainder {
        (key.bits % u64::from(odd)) as usize
    } else if key.tag == Tag::Str && node_count <= 1 << Str::ORDER_HASH_BITS {
        Gc::<Str>::at(key.bits).order_hash(of_string) as usize & (node_count - 1)
    } else {
        home_of_other(key, node_count, numbers)
    }
}

#[inline(never)]
fn home_of_other(key: Val, node_count: usize, numbers: NumberHash) -> usize {
    let low_bits = |hash: u64| hash as usize & (node_count - 1);
    let float = match (key.tag, numbers) {
        (Tag::Int, NumberHash::LowBits) => return low_bits(key.bits),
        (Tag::Int, _) => key.bits as i64 as f64,
        (Tag::Float, _) => f64::from_bits(key.bits),
        (Tag::True, _) => return low_bits(1),
        _ => return low_bits(key.to::<Str>().map_or(key.bits, |text| of_string(text.bytes()).into())),
    };
    let hash = match numbers {
        NumberHash::Halves => sum_of_halves(float),
        NumberHash::HalvesOfSuccessor => {
            sum_of_halves(float + 1.0).cast_signed().checked_abs().unwrap_or(0) as u32
        }
        _ => of_digits_and_exponent(float),
    };
    (hash % ((node_count as u32 - 1) | 1)) as usize
}

/// It looks at no more than 32 bytes, which are evenly spaced back from the last.
#[inline(never)]
pub fn of_string(bytes: &[u8]) -> u32 {
    let samples = bytes.rchunks_exact(bytes.len() / 32 + 1).map(|stretch| stretch[stretch.len() - 1]);
    samples.fold(bytes.len() as u32, |hash, byte| {
        hash ^ (hash << 5).wrapping_add(hash >> 2).wrapping_add(byte.into())
    })
}

fn sum_of_halves(float: f64) -> u32 {
    let bits = float.to_bits();
    (bits as u32).wrapping_add((bits >> 32) as u32)
}

#[inline(never)]
fn of_digits_and_exponent(float: f64) -> u32 {
    if float.is_infinite() {
        return 0;
    }
    let (fraction, exponent) = libm::frexp(float);
    let sum = ((fraction * 2f64.powi(31)) as i32).wrapping_add(exponent);
    (if sum < 0 { !sum } else { sum }) as u32
}
