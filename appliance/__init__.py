"""The top floor: the command line, the launcher and the private broker."""
