"""The page, and the boards on it."""
