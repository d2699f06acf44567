"""Battles between small armies, by the rules of SMAClite."""
