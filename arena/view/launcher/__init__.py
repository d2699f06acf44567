"""The front door: choose a game, a seat and co-players, then play or watch."""
