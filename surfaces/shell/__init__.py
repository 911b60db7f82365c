"""A machine: its terminals, its owner's named commands, its files and its load."""
