//! Multi-objective primitives. Every objective is minimised.

mod archive;
mod crowding;
mod dominance;
mod subset_selection;

pub use archive::ParetoArchive;
pub use crowding::order_by_crowding_distance;
pub use dominance::{dominates, sort_non_dominated, weakly_dominates};
pub use subset_selection::order_by_hypervolume_contribution;
