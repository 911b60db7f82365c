"""The workshop: effectors that are made at run time, out of those that exist."""
