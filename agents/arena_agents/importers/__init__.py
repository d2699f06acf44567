"""Importers of checkpoints that torch saved."""
