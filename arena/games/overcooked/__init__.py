"""Overcooked: two cooks make onion soup in a kitchen that is too small for them."""
