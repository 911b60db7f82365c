"""Cameras: the inventory, and a diagnosis of each one from its name to its picture."""
