"""From episodes' scores to intervals, ratings and ranks."""
