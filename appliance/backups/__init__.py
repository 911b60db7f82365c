"""What goes into a backup, and how it comes back."""
