//! Blocks of 16 single-precision lanes, and run-time dispatch on the instruction set.
//!
//! The lane count and the order of every sum are fixed, and Rust never contracts `a * b + c` to a
//! fused multiply-add, so every instruction set gives the same bits.

use std::ops::{Deref, DerefMut};

pub const LANES: usize = 16;

/// One block. It is aligned to a cache line, so that no load spans two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct F32x16([f32; LANES]);

impl Deref for F32x16 {
    type Target = [f32; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for F32x16 {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[inline(always)]
pub const fn splat(value: f32) -> F32x16 {
    F32x16([value; LANES])
}

/// The block whose lane `i` is `f(i)`.
#[inline(always)]
pub fn from_fn(f: impl Fn(usize) -> f32) -> F32x16 {
    let mut block = splat(0.0);
    for (lane, value) in block.iter_mut().enumerate() {
        *value = f(lane);
    }
    block
}

/// Every lane of every block, in order.
pub fn iter_lanes_mut(blocks: &mut [F32x16]) -> impl Iterator<Item = &mut f32> {
    blocks.iter_mut().flat_map(|block| block.iter_mut())
}

/// Packs `values` into blocks, and fills the rest of the last block with `padding`.
pub fn pack_blocks(values: impl ExactSizeIterator<Item = f32>, padding: f32) -> Vec<F32x16> {
    let mut blocks = vec![splat(padding); values.len().div_ceil(LANES)];
    iter_lanes_mut(&mut blocks).zip(values).for_each(|(lane, value)| *lane = value);
    blocks
}

/// In a loop over blocks, stops the compiler from vectorising across iterations. That needs gathers
/// and is several times slower than vectorising within each block.
#[inline(always)]
pub fn prevent_loop_vectorization() {
    std::hint::black_box(());
}

/// Compiles functions once per instruction set. Their callees must be `#[inline(always)]`.
macro_rules! simd_dispatch {
    ($($function:item)+) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512vl+avx512dq+avx512bw",
            "x86_64+avx2",
        ))]
        $function
    )+};
}
pub(crate) use simd_dispatch;

/// Unlike `f32::max`, a single instruction. Returns `b` if either argument is NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Unlike `f32::min`, a single instruction. Returns `b` if either argument is NaN.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Pairwise reduction of the lanes.
#[inline(always)]
pub fn reduce(mut block: F32x16, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            block[lane] = combine(block[lane], block[lane + half]);
        }
    }
    block[0]
}

#[inline(always)]
pub fn reduce_sum(block: F32x16) -> f32 {
    reduce(block, |a, b| a + b)
}

/// Σⱼ `weights[j]` · `blocks[j]`. `blocks` may be longer than `weights`.
#[inline(always)]
pub fn compute_weighted_sum(weights: &[f32], blocks: &[F32x16]) -> F32x16 {
    // Four independent accumulators hide the latency of an addition.
    let [mut a, mut b, mut c, mut d] = [splat(0.0); 4];
    let (weight_chunks, remaining_weights) = weights.as_chunks::<4>();
    let (block_chunks, remaining_blocks) = blocks[..weights.len()].as_chunks::<4>();
    for (w, x) in weight_chunks.iter().zip(block_chunks) {
        a = from_fn(|i| a[i] + w[0] * x[0][i]);
        b = from_fn(|i| b[i] + w[1] * x[1][i]);
        c = from_fn(|i| c[i] + w[2] * x[2][i]);
        d = from_fn(|i| d[i] + w[3] * x[3][i]);
    }
    let mut sum = from_fn(|i| (a[i] + b[i]) + (c[i] + d[i]));
    for (w, x) in remaining_weights.iter().zip(remaining_blocks) {
        sum = from_fn(|i| sum[i] + w * x[i]);
    }
    sum
}
