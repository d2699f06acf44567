"""Environments: batches of episodes behind one interface, `arena.envs.base.BatchEnv`."""
