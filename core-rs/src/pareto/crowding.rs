//! Crowding distance (Deb et al. 2002, section III-B).

use crate::numeric::argsort_descending;
use crate::space::PointMatrix;

/// The indices of a normalised, non-empty `front`, by decreasing crowding distance.
pub fn order_by_crowding_distance(front: &PointMatrix) -> Vec<usize> {
    let mut distances = vec![0.0; front.len()];
    for objective in 0..front.dimension_count() {
        let values: Vec<f64> = front.get_column(objective).collect();
        let order = argsort_descending(&values);
        let (highest, lowest) = (order[0], order[order.len() - 1]);
        if values[highest] > values[lowest] {
            (distances[highest], distances[lowest]) = (f64::INFINITY, f64::INFINITY);
        }
        for &[higher, index, lower] in order.array_windows() {
            distances[index] += values[higher] - values[lower];
        }
    }
    argsort_descending(&distances)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_points_come_first_and_crowded_points_last() {
        let mut front = PointMatrix::new(2, 5);
        for x in [0.0, 0.1, 0.2, 0.6, 1.0] {
            front.push([x, 1.0 - x]);
        }
        assert_eq!(order_by_crowding_distance(&front), [0, 4, 3, 2, 1]);
    }
}
