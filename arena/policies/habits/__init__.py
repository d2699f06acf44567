"""Co-players whose habits are generated at random, for any game."""
