"""Repeated rock, paper, scissors, in which reading the opponent is the whole game."""
