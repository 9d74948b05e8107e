//! Parameters, search spaces and points.

mod choice_order;
mod conditions;
mod constraints;
mod declared_conditions;
mod param;
mod point_matrix;
mod region;
mod search_space;

pub use choice_order::ChoiceOrder;
pub use conditions::InferredConditions;
pub use declared_conditions::Condition;
pub use param::{NumericRange, Param};
pub use point_matrix::PointMatrix;
pub use region::{Coupling, Region};
pub use search_space::{ColumnLayout, SearchSpace};
