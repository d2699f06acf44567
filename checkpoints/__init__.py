"""The trained zoo, installed as `arena.checkpoints`: one folder per scenario."""
