"""Value types and their validation. Nothing here has state or performs I/O."""
