//! A lower-triangular Cholesky factor L that grows by rows, and solves for 16 right-hand sides.

use crate::numeric::simd::{
    F32x16, LANES, compute_weighted_sum, from_fn, prevent_loop_vectorization, simd_dispatch, splat,
};

/// The rows of L in packed storage. Each diagonal element is stored as its reciprocal.
#[derive(Default)]
pub struct CholeskyFactor {
    elements: Vec<f32>,
    row_count: usize,
}

/// L⁻¹ in blocks of 16 columns. Block b omits its first 16 b rows, which are zero.
pub type InverseFactor = Vec<Vec<F32x16>>;

#[inline(always)]
fn get_row_offset(row: usize) -> usize {
    row * (row + 1) / 2
}

impl CholeskyFactor {
    /// The row's off-diagonal elements, and the reciprocal of its diagonal element.
    #[inline(always)]
    pub fn get_row(&self, row: usize) -> (&[f32], f32) {
        let elements = &self.elements[get_row_offset(row)..][..=row];
        (&elements[..row], elements[row])
    }

    #[inline(always)]
    pub fn push_row(&mut self, off_diagonal: impl Iterator<Item = f32>, inverse_diagonal: f32) {
        self.elements.extend(off_diagonal);
        self.elements.push(inverse_diagonal);
        self.row_count += 1;
    }

    pub fn truncate(&mut self, row_count: usize) {
        self.row_count = self.row_count.min(row_count);
        self.elements.truncate(get_row_offset(self.row_count));
    }

    /// One step of forward substitution. `solved` holds the solution's rows from `first_row` on;
    /// earlier rows are zero.
    #[inline(always)]
    pub fn solve_next_row(&self, first_row: usize, solved: &[F32x16], rhs: &F32x16) -> F32x16 {
        let (off_diagonal, inverse_diagonal) = self.get_row(first_row + solved.len());
        let sum = compute_weighted_sum(&off_diagonal[first_row..], solved);
        from_fn(|i| (rhs[i] - sum[i]) * inverse_diagonal)
    }

    /// L⁻¹ `rhs`.
    pub fn solve(&self, rhs: Vec<F32x16>) -> Vec<F32x16> {
        substitute_forward(self, 0, rhs)
    }

    /// L⁻ᵀ `rhs`.
    pub fn solve_transposed(&self, rhs: Vec<F32x16>) -> Vec<F32x16> {
        substitute_backward(self, rhs)
    }

    pub fn invert(&self) -> InverseFactor {
        let solve_block = |first_row: usize| {
            let mut identity = vec![splat(0.0); self.row_count - first_row];
            identity.iter_mut().take(LANES).enumerate().for_each(|(lane, row)| row[lane] = 1.0);
            substitute_forward(self, first_row, identity)
        };
        (0..self.row_count).step_by(LANES).map(solve_block).collect()
    }
}

simd_dispatch! {
    fn substitute_forward(
        factor: &CholeskyFactor,
        first_row: usize,
        mut rows: Vec<F32x16>,
    ) -> Vec<F32x16> {
        for row in 0..rows.len() {
            rows[row] = factor.solve_next_row(first_row, &rows[..row], &rows[row]);
        }
        rows
    }

    fn substitute_backward(factor: &CholeskyFactor, mut rows: Vec<F32x16>) -> Vec<F32x16> {
        for row in (0..rows.len()).rev() {
            let (off_diagonal, inverse_diagonal) = factor.get_row(row);
            let x = from_fn(|i| rows[row][i] * inverse_diagonal);
            rows[row] = x;
            for (earlier, weight) in rows.iter_mut().zip(off_diagonal) {
                prevent_loop_vectorization();
                *earlier = from_fn(|i| earlier[i] - weight * x[i]);
            }
        }
        rows
    }
}
