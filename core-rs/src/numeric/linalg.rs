//! Dense double-precision linear algebra for the local samplers.
//!
//! Every result must round alike on every CPU, or replicas would disagree on a proposal. Libraries
//! with SIMD kernels do not promise that. So the eigendecomposition is `nalgebra`'s scalar code, and
//! the products and the Cholesky factorisation, which take most of the time, add whole rows in a
//! fixed order.

use std::ops::{Index, IndexMut};

use nalgebra::{DMatrix, SymmetricEigen};

use super::simd::{prevent_loop_vectorization, simd_dispatch};

/// The elements in a 256-bit register.
const LANES: usize = 4;

/// Far more QR iterations per eigenvalue than a finite matrix needs.
const MAX_QR_ITERATIONS: usize = 100;

/// The inner product of two vectors of one length.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Four partial sums in a fixed order: they vectorise, and round alike on every instruction set.
    let ((left_chunks, left_tail), (right_chunks, right_tail)) =
        (left.as_chunks::<4>(), right.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in left_chunks.iter().zip(right_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let head = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    left_tail.iter().zip(right_tail).fold(head, |sum, (a, b)| sum + a * b)
}

/// The Euclidean norm.
#[inline]
pub fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// `target += factor * source`.
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(x, y)| *x += factor * y);
}

/// `factor * vector`.
pub fn scale(vector: &[f64], factor: f64) -> Vec<f64> {
    vector.iter().map(|x| x * factor).collect()
}

/// `left - right`.
pub fn subtract(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(x, y)| x - y).collect()
}

/// A matrix in row-major order. `matrix[i]` is row `i`.
#[derive(Clone, Debug)]
pub struct Matrix {
    row_count: usize,
    column_count: usize,
    /// Each row is padded with zeros to a multiple of `LANES`.
    elements: Vec<f64>,
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f64] {
        &self.elements[row * self.stride()..][..self.column_count]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        let start = row * self.stride();
        &mut self.elements[start..][..self.column_count]
    }
}

impl Matrix {
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        let elements = vec![0.0; row_count * column_count.next_multiple_of(LANES)];
        Self { row_count, column_count, elements }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |row, column| f64::from(row == column))
    }

    #[inline]
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        element: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut matrix = Self::zeros(row_count, column_count);
        for row in 0..row_count {
            matrix[row].iter_mut().enumerate().for_each(|(column, x)| *x = element(row, column));
        }
        matrix
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.column_count.next_multiple_of(LANES)
    }

    pub fn iter_rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.row_count).map(|row| &self[row])
    }

    pub fn transpose(&self) -> Self {
        Self::from_fn(self.column_count, self.row_count, |row, column| self[column][row])
    }

    pub fn compute_frobenius_norm(&self) -> f64 {
        norm(&self.elements)
    }

    pub fn scale(&mut self, factor: f64) {
        self.elements.iter_mut().for_each(|x| *x *= factor);
    }

    /// `self += factor * other`.
    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.elements, factor, &other.elements);
    }

    /// `self += value * I`.
    pub fn add_to_diagonal(&mut self, value: f64) {
        (0..self.row_count).for_each(|index| self[index][index] += value);
    }

    /// `self += factor * vector vectorᵀ`.
    pub fn add_outer_product(&mut self, factor: f64, vector: &[f64]) {
        for (row, x) in vector.iter().enumerate() {
            add_scaled(&mut self[row], factor * x, vector);
        }
    }

    /// `self vector`.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        self.iter_rows().map(|row| dot(row, vector)).collect()
    }

    /// `vectorᵀ self vector`.
    pub fn compute_quadratic_form(&self, vector: &[f64]) -> f64 {
        self.iter_rows().zip(vector).map(|(row, x)| x * dot(row, vector)).sum()
    }

    /// `self other`.
    pub fn multiply(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.row_count, other.column_count);
        add_product(&mut product, self, other, false);
        product
    }

    /// `self += factor * rows rowsᵀ` from the diagonal rightwards. Other elements may change too.
    pub fn add_upper_gram(&mut self, factor: f64, rows: &Self) {
        let mut columns = rows.transpose();
        columns.scale(factor);
        add_product(self, rows, &columns, true);
    }
}

/// `target += Σ weights[k] · rows[k][start..]`, for padded `rows` of length `stride`.
#[inline(always)]
fn add_rows(target: &mut [f64], weights: &[f64], rows: &[f64], stride: usize, start: usize) {
    /// Keeps `N` sums in registers while it passes over the rows.
    #[inline(always)]
    fn add_columns<const N: usize>(
        target: &mut [f64; N],
        weights: &[f64],
        rows: &[f64],
        stride: usize,
    ) {
        let mut sums = *target;
        for (index, weight) in weights.iter().enumerate() {
            prevent_loop_vectorization();
            let row = &rows[index * stride..][..N];
            for (sum, x) in sums.iter_mut().zip(row) {
                *sum += weight * x;
            }
        }
        *target = sums;
    }

    if weights.is_empty() {
        return;
    }
    let mut rows = &rows[start..];
    let (chunks, tail) = target.as_chunks_mut::<{ 4 * LANES }>();
    for chunk in chunks {
        add_columns(chunk, weights, rows, stride);
        rows = &rows[chunk.len()..];
    }
    if let Some(chunk) = tail.as_mut_array::<{ 3 * LANES }>() {
        add_columns(chunk, weights, rows, stride);
    } else if let Some(chunk) = tail.as_mut_array::<{ 2 * LANES }>() {
        add_columns(chunk, weights, rows, stride);
    } else if let Some(chunk) = tail.as_mut_array::<LANES>() {
        add_columns(chunk, weights, rows, stride);
    }
}

/// Adds the first rows of `matrix`, times `weights`, to the next one, at least from column `start`.
#[inline(always)]
fn add_earlier_rows(matrix: &mut Matrix, weights: &[f64], start: usize) {
    let (stride, start) = (matrix.stride(), start - start % LANES);
    let (earlier, rest) = matrix.elements.split_at_mut(weights.len() * stride);
    add_rows(&mut rest[start..stride], weights, earlier, stride, start);
}

/// The factor `L` of a positive definite matrix `L Lᵀ`. It is stored as the upper triangle `Lᵀ`.
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factorises the upper triangle of `matrix`. None unless it is positive definite.
    pub fn new(matrix: Matrix) -> Option<Self> {
        factorize(matrix).map(Self)
    }

    /// Replaces `vector` with `L⁻¹ vector`.
    pub fn solve_lower(&self, vector: &mut [f64]) {
        for index in 0..vector.len() {
            let column = &self.0[index][index..];
            let solved = vector[index] / column[0];
            vector[index] = solved;
            add_scaled(&mut vector[index + 1..], -solved, &column[1..]);
        }
    }

    /// `L⁻¹ matrix`.
    pub fn solve_lower_columns(&self, matrix: Matrix) -> Matrix {
        substitute_forward(&self.0, matrix)
    }

    /// Replaces `vector` with `L⁻ᵀ vector`.
    pub fn solve_upper(&self, vector: &mut [f64]) {
        for index in (0..vector.len()).rev() {
            let column = &self.0[index][index..];
            vector[index] = (vector[index] - dot(&column[1..], &vector[index + 1..])) / column[0];
        }
    }

    /// Replaces `vector` with `(L Lᵀ)⁻¹ vector`.
    pub fn solve(&self, vector: &mut [f64]) {
        self.solve_lower(vector);
        self.solve_upper(vector);
    }
}

/// Replaces `weights` with the negated elements above the diagonal in `column` of `matrix`.
#[inline(always)]
fn copy_negated_column(matrix: &Matrix, column: usize, weights: &mut Vec<f64>) {
    weights.clear();
    let rows = matrix.elements.chunks_exact(matrix.stride()).take(column);
    weights.extend(rows.map(|row| -row[column]));
}

simd_dispatch! {
    fn add_product(sum: &mut Matrix, left: &Matrix, right: &Matrix, is_upper: bool) {
        let stride = sum.stride();
        for row in 0..left.row_count {
            let start = if is_upper { row - row % LANES } else { 0 };
            let target = &mut sum.elements[row * stride..][start..stride];
            add_rows(target, &left[row], &right.elements, stride, start);
        }
    }

    fn factorize(mut matrix: Matrix) -> Option<Matrix> {
        let mut weights = Vec::with_capacity(matrix.row_count);
        for index in 0..matrix.row_count {
            copy_negated_column(&matrix, index, &mut weights);
            add_earlier_rows(&mut matrix, &weights, index);
            let pivot = Some(matrix[index][index]).filter(|&pivot| pivot > 0.0)?;
            let factor = 1.0 / pivot.sqrt();
            matrix[index][index..].iter_mut().for_each(|x| *x *= factor);
        }
        Some(matrix)
    }

    fn substitute_forward(upper: &Matrix, mut matrix: Matrix) -> Matrix {
        let mut weights = Vec::with_capacity(matrix.row_count);
        for index in 0..matrix.row_count {
            copy_negated_column(upper, index, &mut weights);
            add_earlier_rows(&mut matrix, &weights, 0);
            let factor = 1.0 / upper[index][index];
            matrix[index].iter_mut().for_each(|x| *x *= factor);
        }
        matrix
    }
}

/// A symmetric matrix as `Σ values[i] vectors[i] vectors[i]ᵀ`.
pub struct Eigendecomposition {
    pub values: Vec<f64>,
    pub vectors: Matrix,
}

impl Eigendecomposition {
    /// None if `matrix` is not finite.
    pub fn new(matrix: &Matrix) -> Option<Self> {
        if !matrix.compute_frobenius_norm().is_finite() {
            return None;
        }
        let size = matrix.row_count;
        let eigen = SymmetricEigen::try_new(
            DMatrix::from_fn(size, size, |row, column| matrix[column][row]),
            f64::EPSILON,
            MAX_QR_ITERATIONS * size,
        )?;
        Some(Self {
            vectors: Matrix::from_fn(size, size, |row, column| eigen.eigenvectors[(column, row)]),
            values: eigen.eigenvalues.data.into(),
        })
    }

    /// The eigenvector of the largest eigenvalue.
    pub fn get_principal_vector(&self) -> &[f64] {
        let indices = 0..self.values.len();
        &self.vectors
            [indices.max_by(|&a, &b| self.values[a].total_cmp(&self.values[b])).unwrap_or(0)]
    }

    /// The matrix with the same eigenvectors, and `function` of each eigenvalue.
    pub fn map_values(&self, function: impl Fn(f64) -> f64) -> Matrix {
        let (size, values) =
            (self.values.len(), Vec::from_iter(self.values.iter().copied().map(function)));
        Matrix::from_fn(size, size, |row, index| values[index] * self.vectors[index][row])
            .multiply(&self.vectors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Rng;

    /// A positive definite matrix, and a vector.
    fn sample_system(size: usize) -> (Matrix, Vec<f64>) {
        let mut rng = Rng::new(size as u64);
        let mut sample_vector = || Vec::from_iter((0..size).map(|_| rng.sample_normal()));
        let mut matrix = Matrix::identity(size);
        (0..size / 2).for_each(|_| matrix.add_outer_product(1.0, &sample_vector()));
        (matrix, sample_vector())
    }

    #[test]
    fn products_and_column_solves_match_their_definitions() {
        for (size, width) in [(1, 1), (3, 5), (12, 7), (21, 16), (38, 27)] {
            let (system, _) = sample_system(size);
            let matrix = Matrix::from_fn(size, width, |i, j| libm::sin((7 * i + j * j) as f64));
            let (product, mut gram) = (system.multiply(&matrix), Matrix::zeros(size, size));
            gram.add_upper_gram(1.0, &matrix);
            let cholesky = Cholesky::new(system.clone()).unwrap();
            let solved = cholesky.solve_lower_columns(matrix.clone()).transpose();
            for (index, column) in matrix.transpose().iter_rows().enumerate() {
                assert!(
                    norm(&subtract(&product.transpose()[index], &system.apply(column))) < 1e-11
                );
                let mut expected = column.to_vec();
                cholesky.solve_lower(&mut expected);
                assert!(norm(&subtract(&solved[index], &expected)) < 1e-11);
            }
            for row in 0..size {
                assert!(
                    norm(&subtract(&gram[row][row..], &matrix.apply(&matrix[row])[row..])) < 1e-11
                );
            }
        }
    }

    #[test]
    fn cholesky_solves_positive_definite_systems_only() {
        for size in 1..20 {
            let (mut matrix, expected) = sample_system(size);
            let mut vector = matrix.apply(&expected);
            Cholesky::new(matrix.clone()).unwrap().solve(&mut vector);
            assert!(norm(&subtract(&vector, &expected)) < 1e-11);
            matrix.add_to_diagonal(-1.5);
            assert!(Cholesky::new(matrix).is_none());
        }
    }

    #[test]
    fn eigendecomposition_gives_the_square_root_despite_repeated_eigenvalues() {
        for size in 1..20 {
            let (matrix, _) = sample_system(size);
            let root = Eigendecomposition::new(&matrix).unwrap().map_values(f64::sqrt);
            let mut error = root.multiply(&root);
            error.add_scaled(-1.0, &matrix);
            assert!(error.compute_frobenius_norm() < 1e-10);
        }
        assert!(Eigendecomposition::new(&Matrix::from_fn(2, 2, |_, _| f64::NAN)).is_none());
    }
}
