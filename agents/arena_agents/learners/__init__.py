"""Learners: each turns played episodes into a better `Agent`, whatever its actor and model."""
