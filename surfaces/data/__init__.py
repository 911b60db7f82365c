"""Nora's own records: retention, forgetting, and a watch on the disk."""
