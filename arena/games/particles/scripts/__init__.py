"""Hand-coded players of the particle games."""
