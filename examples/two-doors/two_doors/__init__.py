"""An example extension of marl-arena: one game with its script, and one actor."""
