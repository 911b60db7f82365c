"""The Supervisor: one Decision a cycle, in pursuit of durable goals."""
