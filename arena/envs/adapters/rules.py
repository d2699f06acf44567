"""The two families of scenarios that name an outside environment."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from arena.envs.adapters.modules import find_sources
from arena.envs.adapters.parameters import OutsideParameters
from arena.envs.guide import Guide
from arena.envs.rules import Engine, Fields, Rules

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv


class OutsideRules(OutsideParameters, Rules):
    """There is only the environment's own code, whichever the engine."""

    def __hash__(self) -> int:
        return hash(self.env)

    def code_digests(self) -> dict[str, str]:
        return find_sources(self).digests


class PettingZoo(OutsideRules):
    known = re.compile(
        r"(mpe2|pettingzoo\.(atari|butterfly|classic|sisl)|magent2\.environments)\.[a-z]\w*_v\d+",
        re.ASCII,
    )

    family: Literal["pettingzoo"] = "pettingzoo"

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.envs.adapters.loading import adapt_pettingzoo

        return adapt_pettingzoo(self)

    def training_settings(self, engine: Engine) -> Fields:
        from arena.envs.adapters.catalogue import known_game

        return dict(known.training) if (known := known_game(self.place[0])) else {}

    @property
    def guide(self) -> Guide:
        from arena.envs.adapters.catalogue import known_game

        return known.guide if (known := known_game(self.place[0])) else Guide()


class Gymnasium(OutsideRules):
    known = re.compile(r"(lbforaging:Foraging|rware:rware)-[\w-]+-v\d+", re.ASCII)

    family: Literal["gymnasium"] = "gymnasium"

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.envs.adapters.loading import adapt_gymnasium

        return adapt_gymnasium(self)
