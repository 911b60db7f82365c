"""A small simulated home on loopback, for `nora demo`."""
