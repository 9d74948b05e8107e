//! A row-major matrix with one point per row.

#[derive(Clone, Default)]
pub struct PointMatrix {
    dimension_count: usize,
    row_count: usize,
    elements: Vec<f64>,
}

impl PointMatrix {
    pub fn new(dimension_count: usize, row_capacity: usize) -> Self {
        let elements = Vec::with_capacity(dimension_count * row_capacity);
        Self { dimension_count, row_count: 0, elements }
    }

    pub fn len(&self) -> usize {
        self.row_count
    }

    pub fn dimension_count(&self) -> usize {
        self.dimension_count
    }

    pub fn push(&mut self, point: impl IntoIterator<Item = f64>) {
        self.elements.extend(point);
        self.row_count += 1;
        debug_assert_eq!(self.elements.len(), self.row_count * self.dimension_count);
    }

    #[inline]
    pub fn get_row(&self, row: usize) -> &[f64] {
        &self.elements[row * self.dimension_count..][..self.dimension_count]
    }

    pub fn get_column(&self, dimension: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.row_count).map(move |row| self.elements[row * self.dimension_count + dimension])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.row_count).map(|row| self.get_row(row))
    }
}
