//! An append-only table whose rows may have different columns.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::space::ColumnLayout;

#[derive(Default)]
pub struct SparseTable {
    layouts: Vec<Arc<ColumnLayout>>,
    layout_indices_by_fingerprint: FxHashMap<u64, usize>,
    /// Each row's index in `layouts` and offset in `values`.
    rows: Vec<(usize, usize)>,
    values: Vec<f64>,
}

impl SparseTable {
    /// Appends a row. `create_layout` is called only for a new `layout_fingerprint`.
    pub(super) fn push(
        &mut self,
        layout_fingerprint: u64,
        create_layout: impl FnOnce() -> Arc<ColumnLayout>,
        values: impl Iterator<Item = f64>,
    ) {
        let entry = self.layout_indices_by_fingerprint.entry(layout_fingerprint);
        let layout_index = *entry.or_insert_with(|| {
            self.layouts.push(create_layout());
            self.layouts.len() - 1
        });
        self.rows.push((layout_index, self.values.len()));
        self.values.extend(values);
    }

    #[inline]
    pub fn get_row(&self, row: usize) -> (&ColumnLayout, &[f64]) {
        let (layout_index, offset) = self.rows[row];
        let layout = &self.layouts[layout_index];
        (layout, &self.values[offset..][..layout.keys.len()])
    }
}
