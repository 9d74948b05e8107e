"""The long-running server: `tunad serve`."""
