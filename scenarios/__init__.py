"""The built-in scenarios, installed as `arena.scenarios`."""
