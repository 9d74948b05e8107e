//! Hashing and the SplitMix64 generator (Steele, Lea and Flood 2014).
//!
//! Both determine what a seed proposes, so they are defined here and depend on neither a library's
//! version nor the platform's word size.

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output function of SplitMix64.
#[inline(always)]
fn mix_bits(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

#[inline]
pub fn combine_hash(hash: u64, word: u64) -> u64 {
    mix_bits(mix_bits(hash.wrapping_add(GOLDEN_GAMMA)) ^ word)
}

pub fn hash_string(string: &str) -> u64 {
    string.as_bytes().chunks(8).fold(string.len() as u64, |hash, chunk| {
        combine_hash(hash, chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    })
}

#[derive(Clone)]
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix_bits(self.0)
    }

    /// Uniform on [0, 1).
    #[inline(always)]
    pub fn sample_uniform(&mut self) -> f64 {
        (self.next_u64() >> 11).cast_signed() as f64 / (1u64 << 53) as f64
    }

    #[inline(always)]
    pub fn sample_bernoulli(&mut self, probability: f64) -> bool {
        self.sample_uniform() < probability
    }

    /// Uniform on `0..count`.
    #[inline(always)]
    pub fn sample_index(&mut self, count: usize) -> usize {
        ((u128::from(self.next_u64()) * count as u128) >> 64) as usize
    }

    /// The standardised sum of four uniform variates: nearly normal, at a tenth of the cost.
    #[inline(always)]
    pub fn sample_irwin_hall(&mut self) -> f64 {
        const MEAN: i64 = 131_070;
        const STDDEV: f64 = 37_837.2;
        let bits = self.next_u64();
        let sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
        (sum.cast_signed() - MEAN) as f64 * (1.0 / STDDEV)
    }

    /// Standard normal, by the Box–Muller transform.
    pub fn sample_normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.sample_uniform())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.sample_uniform())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generator_matches_the_splitmix64_reference_sequence() {
        let mut rng = Rng::new(0);
        assert_eq!(
            [rng.next_u64(), rng.next_u64()],
            [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]
        );
    }

    #[test]
    fn normal_variates_have_zero_mean_and_unit_variance() {
        for sample in [Rng::sample_normal, Rng::sample_irwin_hall] {
            let mut rng = Rng::new(1);
            let values: Vec<f64> = (0..100_000).map(|_| sample(&mut rng)).collect();
            assert!((values.iter().sum::<f64>() / 1e5).abs() < 0.01);
            assert!((values.iter().map(|x| x * x).sum::<f64>() / 1e5 - 1.0).abs() < 0.02);
        }
    }
}
