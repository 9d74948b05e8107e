//! The exact Pareto front under insertion.
//!
//! Points are kept in static k-d trees of doubling sizes (the logarithmic method of Bentley and Saxe
//! 1980), so that no insertion order unbalances them. Bounding boxes prune the search: a box holds a
//! point that dominates p only if its lower corner does, and a point that p dominates only if p
//! dominates its upper corner.

use super::weakly_dominates;

const LEAF_SIZE: usize = 16;

struct Entry {
    values: Box<[f64]>,
    /// The trials with exactly these values. Empty once the entry is dominated.
    trial_numbers: Vec<u64>,
}

/// Node 1 holds all entries, and nodes `2n` and `2n + 1` hold the halves of node `n`.
struct KdTree {
    entries: Vec<Entry>,
    /// Each node's lower corner, then its upper corner.
    bounding_boxes: Vec<f64>,
}

#[derive(Default)]
pub struct ParetoArchive {
    trees: Vec<KdTree>,
    /// The latest entries, which are not yet in a tree.
    buffer: Vec<Entry>,
    /// The number of inserted points that no earlier point weakly dominated.
    pub entry_count: usize,
}

impl Entry {
    fn is_non_dominated(&self) -> bool {
        !self.trial_numbers.is_empty()
    }
}

fn build_node(entries: &mut [Entry], node: usize, boxes: &mut [f64]) {
    let objective_count = entries[0].values.len();
    let corners = &mut boxes[2 * objective_count * node..][..2 * objective_count];
    let (lower, upper) = corners.split_at_mut(objective_count);
    for axis in 0..objective_count {
        let values = entries.iter().map(|entry| entry.values[axis]);
        lower[axis] = values.clone().fold(f64::INFINITY, f64::min);
        upper[axis] = values.fold(f64::NEG_INFINITY, f64::max);
    }
    if entries.len() > LEAF_SIZE {
        let depth = node.ilog2() as usize;
        let mut axes = (0..objective_count).map(|offset| (depth + offset) % objective_count);
        let axis = axes.find(|&axis| lower[axis] < upper[axis]).unwrap_or(0);
        let middle = entries.len() / 2;
        entries.select_nth_unstable_by(middle, |a, b| a.values[axis].total_cmp(&b.values[axis]));
        build_node(&mut entries[..middle], 2 * node, boxes);
        build_node(&mut entries[middle..], 2 * node + 1, boxes);
    }
}

/// Marks the entries that `values` dominates, and adds `trial_number` to an equal entry. Returns
/// whether an entry weakly dominates `values`.
fn update_leaf(entries: &mut [Entry], values: &[f64], trial_number: u64) -> bool {
    for entry in entries {
        if weakly_dominates(&entry.values, values) {
            if *entry.values == *values && entry.is_non_dominated() {
                entry.trial_numbers.push(trial_number);
            }
            return true;
        }
        if weakly_dominates(values, &entry.values) {
            entry.trial_numbers = Vec::new();
        }
    }
    false
}

/// Applies `update_leaf` to the leaves below `node` that are comparable with `values`.
fn update_node(
    entries: &mut [Entry],
    node: usize,
    boxes: &[f64],
    values: &[f64],
    trial_number: u64,
) -> bool {
    let (lower, upper) =
        boxes[2 * values.len() * node..][..2 * values.len()].split_at(values.len());
    if !weakly_dominates(lower, values) && !weakly_dominates(values, upper) {
        return false;
    }
    if entries.len() <= LEAF_SIZE {
        return update_leaf(entries, values, trial_number);
    }
    let (left, right) = entries.split_at_mut(entries.len() / 2);
    update_node(left, 2 * node, boxes, values, trial_number)
        || update_node(right, 2 * node + 1, boxes, values, trial_number)
}

impl ParetoArchive {
    pub fn insert(&mut self, values: &[f64], trial_number: u64) {
        let update_tree = |tree: &mut KdTree| {
            update_node(&mut tree.entries, 1, &tree.bounding_boxes, values, trial_number)
        };
        if update_leaf(&mut self.buffer, values, trial_number)
            || self.trees.iter_mut().any(update_tree)
        {
            return;
        }
        self.entry_count += 1;
        self.buffer.retain(Entry::is_non_dominated);
        self.buffer.push(Entry { values: values.into(), trial_numbers: vec![trial_number] });
        if self.buffer.len() == LEAF_SIZE {
            let mut entries = std::mem::take(&mut self.buffer);
            while let Some(tree) = self.trees.pop_if(|tree| tree.entries.len() < 2 * entries.len())
            {
                entries.extend(tree.entries.into_iter().filter(Entry::is_non_dominated));
            }
            let node_count = 2 * entries.len().div_ceil(LEAF_SIZE).next_power_of_two();
            let mut bounding_boxes = vec![0.0; 2 * values.len() * node_count];
            build_node(&mut entries, 1, &mut bounding_boxes);
            self.trees.push(KdTree { entries, bounding_boxes });
        }
    }

    /// The numbers of the non-dominated trials, in arbitrary order.
    pub fn iter_trial_numbers(&self) -> impl Iterator<Item = u64> {
        let entries = self.trees.iter().flat_map(|tree| &tree.entries).chain(&self.buffer);
        entries.flat_map(|entry| entry.trial_numbers.iter().copied())
    }
}
