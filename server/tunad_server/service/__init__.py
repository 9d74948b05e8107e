"""Routes each request to its handler, and commits the requests of a study in batches."""
