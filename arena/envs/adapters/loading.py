"""Building the outside environment that a scenario names, and settling how it is scored."""

import json
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
from pettingzoo import AECEnv
from pettingzoo.utils.conversions import aec_to_parallel

from arena.envs.adapters.base import AdaptedEnv
from arena.envs.adapters.catalogue import KnownGame, known_game
from arena.envs.adapters.guards import close_all, outside_code
from arena.envs.adapters.modules import find_sources, import_game
from arena.envs.adapters.parallel import AdaptedParallel
from arena.envs.adapters.parameters import OutsideParameters
from arena.envs.adapters.scoring import Scoring, work_out
from arena.envs.adapters.spaces import make_seats
from arena.envs.adapters.tuples import AdaptedTuples
from arena.envs.adapters.turns import AdaptedTurns
from arena.envs.spec import Seat, Spec
from arena.errors import ArenaError

Factory = Callable[..., Any]

_WORKED_OUT: dict[str, Scoring] = {}
"""By game and code, as that takes up to a thousand steps."""


def adapt_gymnasium(game: OutsideParameters) -> AdaptedEnv:
    """Runs the code that `game` names. `Scenario.make_env` is what checks that it may."""
    with outside_code(game.env):
        if not (name := game.place[1]):
            raise ArenaError("write it as 'module:Id-v0' or as 'file.py:factory'.")
        if name.isidentifier():
            build = _factory(game, name)
        else:
            _import(game)
            # The checker expects a single agent's reward.
            options: dict[str, Any] = {"disable_env_checker": True, **game.kwargs}
            build = partial(gymnasium.make, name, **options)
    # In lbforaging and RWARE each agent earns its own reward, unless RWARE is told otherwise.
    known = KnownGame() if game.is_known and "reward_type" not in game.kwargs else None
    return _scored(AdaptedTuples(game.env, build, horizon=game.horizon), game, known)


def adapt_pettingzoo(game: OutsideParameters) -> AdaptedEnv:
    """Runs the code that `game` names. `Scenario.make_env` is what checks that it may."""
    module, name = game.place
    known, adapter = known_game(module), AdaptedParallel
    # A known game's wrappers only guard against illegal moves, which the arena never makes.
    names = [name] if name else ["parallel_env", "raw_env" if known else "env"]
    with outside_code(game.env):
        build = _factory(game, *names)
        if isinstance(sample := build(), AECEnv):
            if getattr(sample, "metadata", {}).get("is_parallelizable"):
                build = partial(_in_parallel, build)
            else:
                adapter = AdaptedTurns
        actions = None
        if known and known.actions:
            sample.reset(seed=0)
            actions = tuple(known.actions(sample.unwrapped))
        close_all(game.env, [sample])
    env = adapter(game.env, build, horizon=game.horizon or (known.horizon if known else None))
    spec = _scored(env, game, known).spec
    if known:
        env.find_secrets, env.reseeds_globals = known.secrets, False
    if actions:
        env.spec = replace(spec, seats=tuple(replace(seat, actions=actions) for seat in spec.seats))
    return env


def _import(game: OutsideParameters) -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on stdout
    return import_game(game)


def _factory(game: OutsideParameters, *names: str) -> Factory:
    """The first of `names` that the module has, with the scenario's arguments."""
    module = _import(game)
    for name in names:
        if callable(factory := getattr(module, name, None)):
            return partial(factory, **game.kwargs)
    raise ArenaError(
        f"{game.place[0]} has no {' or '.join(map(repr, names))}. "
        "Name its class or function after a colon."
    )


def _in_parallel(build: Factory, **kwargs: Any) -> Any:
    return aec_to_parallel(build(**kwargs))


def _scored(env: AdaptedEnv, game: OutsideParameters, known: KnownGame | None) -> AdaptedEnv:
    """Complete the drafted spec of `env`. What the scenario states overrules what is found."""
    spec, found = env.spec, _find_scoring(env, game, known)
    sides = found.sides if game.sides is None else game.sides
    winner = found.winner if game.winner is None else game.winner
    env.pays_alike = found.shared if game.reward is None else game.reward == "shared"
    if winner and sides is None and len(spec.seats) == 2:
        sides = {spec.seats[1].name: 1}
    with outside_code(game.env):
        seats = make_seats(env.agents, sides)
        if winner and len({seat.side for seat in seats}) != 2:
            raise ArenaError("'winner' needs two sides. Give them as 'sides'.")
    if winner or spec.turn_based or (game.sides is None and found.sides is not None):
        seats = tuple(
            replace(seat, role=role) for seat, role in zip(seats, _roles(spec, seats), strict=True)
        )
    common = spec.common_reward or game.common_reward or env.pays_alike
    env.spec = replace(spec, seats=seats, common_reward=common, has_outcome=winner)
    return env


def _roles(draft: Spec, seats: tuple[Seat, ...]) -> list[str]:
    """Roles that ignore sides, so that one policy can take either. Black and white are one."""
    shapes = {(seat.obs_size, len(seat.actions)) for seat in seats}
    opposed = [seat.side for seat in seats] == [0, 1]
    if draft.turn_based and opposed and len(shapes) == 1 and len(draft.roles) > 1:
        return ["player", "player"]
    return [seat.role for seat in draft.seats]


def _find_scoring(env: AdaptedEnv, game: OutsideParameters, known: KnownGame | None) -> Scoring:
    spec = env.spec
    if known:
        own = {seat.name: index for index, seat in enumerate(spec.seats)}
        return known.scoring._replace(sides=own) if known.rivals else known.scoring
    named = any("adversary" in seat.name for seat in spec.seats)
    stated = game.sides is not None or game.reward or game.common_reward or game.winner
    if stated or named or spec.common_reward or len(spec.seats) == 1:
        return Scoring()

    key = json.dumps([game.model_dump(mode="json"), find_sources(game).digests])
    if key not in _WORKED_OUT:
        found = work_out(env)
        question = (
            f"Environment {game.env!r}: its scoring cannot be told from play, as {found.doubt}. "
            "State it in a scenario file: 'reward: shared' or 'reward: individual' if the agents "
            "are one side, 'sides' if they are opposed, and 'winner: true' if games are won."
        )
        if found.doubt and spec.turn_based:
            raise ArenaError(question)
        if found.doubt:
            warnings.warn(f"{question} Until then, each agent's reward is its own.", stacklevel=1)
        _WORKED_OUT[key] = found
    return _WORKED_OUT[key]
