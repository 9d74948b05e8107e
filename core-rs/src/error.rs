//! The crate's error type.

/// An invalid argument. The message names the argument and its value.
#[derive(Debug)]
pub struct InvalidArgumentError(pub String);

pub type Result<T> = std::result::Result<T, InvalidArgumentError>;

/// Returns an [`InvalidArgumentError`] with the formatted message unless the condition is true.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let is_valid: bool = $condition;
        if !is_valid {
            return Err($crate::error::InvalidArgumentError(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
