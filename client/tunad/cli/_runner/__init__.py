"""The implementation of `tunad run`: programs, their directories, and the result spool."""
