"""Other people's graphs and checkpoints, turned into policy files without torch."""
