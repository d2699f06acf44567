import numpy as np
import pytest

from arena.errors import ArenaError
from arena.policies.random import RandomPolicy
from arena.scenario import load_scenario
from tests.agents.toys import make_trainer


def lineups(scenario, **settings):
    trainer = make_trainer(scenario, **settings)
    return trainer.lineups.draw(
        np.random.default_rng(0), 2000, RandomPolicy(trainer.team.spec)
    ).lineups


def test_with_a_pool_the_learner_holds_one_seat_beside_one_member():
    drawn = lineups("spread", pool="random,scripted")
    assert ((drawn == 0).sum(axis=1) == 1).all()
    assert set(drawn.sum(axis=1)) == {4, 6}
    assert (drawn == 0).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.04)


def test_with_a_pool_the_learner_holds_one_side_of_an_adversarial_game():
    drawn = lineups("tag", pool="scripted", pool_share=0.5)
    assert set(map(tuple, drawn)) == {(0, 0, 0, 0), (0, 0, 0, 2), (2, 2, 2, 0)}
    assert (drawn == 0).all(axis=1).mean() == pytest.approx(0.5, abs=0.04)


def test_the_script_plays_the_roles_that_are_not_trained():
    assert lineups("predator-prey")[0].tolist() == [0] * 7 + [1] * 3
    assert lineups("predator-prey", roles="prey")[0].tolist() == [1] * 7 + [0] * 3
    assert (lineups("predator-prey", pool="random")[:, 7:] == 1).all()


@pytest.fixture
def specialist(monkeypatch):
    """Makes any pool one random player of one role."""

    def pool_of(scenario, role):
        member = RandomPolicy(load_scenario(scenario).spec)
        member.roles = lambda spec: [role]
        monkeypatch.setattr("arena_agents.populations.pool.load_entrants", lambda *_: [member])

    return pool_of


def test_a_member_of_one_role_plays_it_in_every_episode_or_is_refused(specialist):
    specialist("predator-prey", "prey")
    assert (lineups("predator-prey", pool="one") == [0] * 7 + [2] * 3).all()
    specialist("tag", "adversary")
    assert (lineups("tag", pool="one") == [2, 2, 2, 0]).all()
    with pytest.raises(ArenaError, match="would never play"):
        lineups("tag", pool="one", roles="adversary")


def test_a_pool_stands_in_where_there_is_no_script(tmp_path):
    game = tmp_path / "outside.yaml"
    game.write_text("family: pettingzoo\nenv: mpe2.simple_speaker_listener_v4\nhorizon: 5\n")
    assert (lineups(game, roles="listener", pool="random") == [2, 0]).all()
    with pytest.raises(ArenaError, match="no script to play speaker"):
        lineups(game, roles="listener", pool="random", pool_share=0.5)
