"""Level-based foraging: players on a grid load food, together when it is too heavy for one."""
