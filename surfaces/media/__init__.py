"""Radio streams and a folder of music."""
