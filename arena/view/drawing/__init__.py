"""Drawing scenes and panels, with no display."""
