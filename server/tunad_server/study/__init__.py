"""The in-memory state of one study: a cache of its rows, and the rules that change it."""
