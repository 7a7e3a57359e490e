//! The generators of pseudo-random numbers that the releases use.

use std::hash::{BuildHasher, RandomState};

/// A number that differs from call to call and from run to run.
pub fn entropy() -> u64 {
    RandomState::new().hash_one(())
}

/// The additive feedback generator behind glibc's `rand` and `random`: `x[n] = x[n-3] + x[n-31]`.
///
/// Having our own gives each state a sequence to itself, and the same one on every platform.
#[derive(Debug)]
pub struct Additive {
    /// `x[n]` is at `n % 32`.
    history: [u32; 32],
    next: usize,
}

impl Additive {
    /// The largest number that it gives.
    pub const MAX: u32 = i32::MAX as u32;

    pub fn new(seed: u32) -> Self {
        let mut generator = Self { history: [0; 32], next: 34 };
        let mut x = i64::from(seed.max(1) as i32);
        for n in 0..31 {
            generator.history[n] = x as u32;
            x = (x * 16807).rem_euclid(Self::MAX.into());
        }
        for n in 31..34 {
            generator.history[n % 32] = generator.history[n - 31];
        }
        for _ in 0..310 {
            generator.next();
        }
        generator
    }

    #[inline]
    pub fn next(&mut self) -> u32 {
        let earlier = |lag: usize| self.history[self.next.wrapping_sub(lag) % 32];
        let x = earlier(3).wrapping_add(earlier(31));
        self.history[self.next % 32] = x;
        self.next = self.next.wrapping_add(1);
        x >> 1
    }
}

impl Default for Additive {
    fn default() -> Self {
        Self::new(1)
    }
}

/// Blackman and Vigna's xoshiro256**.
#[derive(Debug)]
pub struct Xoshiro([u64; 4]);

impl Xoshiro {
    pub fn new(seed: [u64; 2]) -> Self {
        let mut generator = Self([seed[0], 0xff, seed[1], 0]);
        for _ in 0..16 {
            generator.next();
        }
        generator
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// A number from 0 to `max` without bias: the low bits of `draw`, or of later draws until those fit.
    #[inline]
    pub fn at_most(&mut self, max: u64, mut draw: u64) -> u64 {
        let mask = u64::MAX.unbounded_shr(max.leading_zeros());
        while draw & mask > max {
            draw = self.next();
        }
        draw & mask
    }
}

impl Default for Xoshiro {
    fn default() -> Self {
        Self::new([entropy(), entropy()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn additive_gives_the_sequence_of_glibc() {
        let mut generator = Additive::default();
        assert_eq!([(); 3].map(|()| generator.next()), [1_804_289_383, 846_930_886, 1_681_692_777]);
    }

    #[test]
    fn xoshiro_gives_the_sequence_of_the_releases() {
        assert_eq!(Xoshiro::new([1007, 0]).next(), 0x7a70_40a5_a323_c9d6);
    }
}

/// Four linear feedback shift registers of 64 bits, combined: the first such generator in L'Ecuyer's "Tables of
/// maximally equidistributed combined LFSR generators" (1999), which LuaJIT uses.
#[derive(Debug)]
pub struct Tausworthe([u64; 4]);

impl Tausworthe {
    /// For each register: its degree, the middle exponent of its trinomial, and its step.
    const PARAMETERS: [(u32, u32, u32); 4] = [(63, 31, 18), (58, 19, 28), (55, 24, 7), (47, 21, 8)];

    /// The sequence that LuaJIT has for this seed.
    pub fn new(mut seed: f64) -> Self {
        let mut generator = Self(Self::PARAMETERS.map(|(degree, ..)| {
            seed = seed * std::f64::consts::PI + std::f64::consts::E;
            // The bits that count must not all be zero.
            let least = 1 << (64 - degree);
            seed.to_bits() + if seed.to_bits() < least { least } else { 0 }
        }));
        (0..10).for_each(|_| _ = generator.fraction());
        generator
    }

    /// A number in `[0, 1)`.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        let mut combined = 0;
        for (register, (degree, middle, step)) in self.0.iter_mut().zip(Self::PARAMETERS) {
            let feedback = (*register << middle ^ *register) >> (degree - step);
            *register = (*register >> (64 - degree) << (64 - degree)) << step ^ feedback;
            combined ^= *register;
        }
        (combined % (1 << 52)) as f64 / (1u64 << 52) as f64
    }
}

impl Default for Tausworthe {
    fn default() -> Self {
        Self::new(0.0)
    }
}
