"""Network protocols. They translate messages and errors, and contain no service logic."""
