"""The skills. Each module that has a `skill` is found by itself."""
