"""The Voice: it hears, takes turns and speaks. It meets the Supervisor only in the cell."""
