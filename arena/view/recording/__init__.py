"""Episodes with all that it takes to show them, and replay files."""
