import torch

from arena_agents.learners.replay import Replay
from tests.agents.toys import make_trainer, play


def test_every_stored_step_is_followed_by_its_own_next_moment():
    trainer, replay = make_trainer("2s3z", episodes=4), Replay(500, torch.device("cpu"))
    for seed in range(8):
        replay.add(play(trainer, seed))
        stored = replay.episodes
        rows = stored.steps_left.nonzero().squeeze(1)
        assert stored.time[rows + 1].equal(stored.time[rows] + 1)
        assert stored.last_actions[rows + 1].equal(stored.actions[rows])
    assert 300 < len(stored.time) <= replay.capacity
