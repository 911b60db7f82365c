"""English as people speak it. The Supervisor acts on it; the Voice uses it to end a turn."""
