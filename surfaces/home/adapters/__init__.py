"""One adapter for each way in which devices announce themselves."""
