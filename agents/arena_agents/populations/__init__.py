"""The co-players that a policy trains with."""
