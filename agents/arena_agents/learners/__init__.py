"""Learners: each turns played episodes into a better network, whatever its actor and model."""
