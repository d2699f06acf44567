"""Studies: grids of training runs, and what they show over training seeds."""
