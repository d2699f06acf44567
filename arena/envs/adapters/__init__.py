"""Other packages' environments, one instance per episode, behind the batched interface."""
