"""Imitation: a policy that plays as some recorded player did."""
