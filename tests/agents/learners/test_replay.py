import io

import pytest
import torch

from arena_agents.learners.replay import ReplayBuffer
from tests.agents.toys import make_trainer, play


def test_every_stored_step_is_followed_by_its_own_next_moment():
    trainer, replay = make_trainer("2s3z", episodes=4), ReplayBuffer(500, torch.device("cpu"))
    for seed in range(8):
        replay.add(play(trainer, seed))
        stored = replay.episodes
        rows = stored.steps_left.nonzero().squeeze(1)
        assert stored.time[rows + 1].equal(stored.time[rows] + 1)
        assert (stored.last_actions[rows + 1] == stored.actions[rows])[stored.acted[rows]].all()
    assert 300 < len(stored.time) <= replay.capacity


def saved(state):
    file = io.BytesIO()
    torch.save(state, file)
    return file.getvalue()


def test_empty_rows_are_not_saved():
    episodes, sizes = play(make_trainer("spread", "iql", episodes=2)), []
    for capacity in (len(episodes.time), 10_000):
        replay = ReplayBuffer(capacity, torch.device("cpu"))
        replay.add(episodes)
        sizes.append(len(saved(replay.state_dict())))
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("whole_ring", [False, True])
@pytest.mark.parametrize("capacity", [10, 130])
def test_a_loaded_ring_goes_on_as_the_saved_one(capacity, whole_ring):
    trainer = make_trainer("spread", "iql", episodes=2)
    kept, loaded = (ReplayBuffer(capacity, torch.device("cpu")) for _ in range(2))
    for seed in range(5):
        episodes = play(trainer, seed)
        kept.add(episodes)
        loaded.add(episodes)
        assert all(map(torch.equal, kept.episodes, loaded.episodes))
        state = loaded.state_dict()
        if whole_ring:
            state["_extra_state"]["ring"] = loaded._ring._asdict()
        loaded = ReplayBuffer(capacity, torch.device("cpu"))
        loaded.load_state_dict(torch.load(io.BytesIO(saved(state))))
        assert loaded.capacity == kept.capacity
