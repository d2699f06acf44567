"""Level-based foraging behind the batched interface."""

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation, take_rows
from arena.envs.layout import Layout, Slot, SlotKind
from arena.envs.scene import Effect, Entity, Scene
from arena.envs.spec import Action, Seat, Spec
from arena.games.foraging import kernels
from arena.games.foraging.kernels import COLUMN, FEATURES, LEVEL, LOAD, ROW, StartRules, World
from arena.games.foraging.parameters import ForagingParameters

ACTIONS = (
    Action("stay"),
    Action("north", (0, 1)),
    Action("south", (0, -1)),
    Action("west", (-1, 0)),
    Action("east", (1, 0)),
    Action("load"),
)
RADIUS = 0.4


def _slot(kind: SlotKind, place: int) -> Slot:
    row, column, level = (place * FEATURES + feature for feature in (ROW, COLUMN, LEVEL))
    return Slot(kind, (row, column, level), (row, column), None if kind == "self" else level)


class ForagingEnv(BatchEnv):
    def __init__(self, rules: ForagingParameters) -> None:
        self.rules = rules
        facts = rules.model_dump() | {"max_food_level": rules.max_food_level or 0}
        self._start = StartRules._make(facts[name] for name in StartRules._fields)
        self._entities = rules.players + rules.foods

        # An observation lists the foods before the observer, and a layout after it.
        self._places = [rules.foods, *range(rules.foods), *range(rules.foods + 1, self._entities)]
        kinds: list[SlotKind] = ["self"]
        kinds += ["landmark"] * rules.foods
        kinds += ["ally"] * (rules.players - 1)
        slots = tuple(map(_slot, kinds, self._places))
        short_sighted = rules.reach < max(rules.rows, rules.columns)
        layout = Layout(slots, relative=False, axes=((0, -1), (1, 0)), closes_up=short_sighted)
        size = self._entities * FEATURES
        seats = (Seat(f"agent_{n}", "agent", size, ACTIONS, layout) for n in range(rules.players))
        self.spec = Spec(tuple(seats), rules.horizon, size + 1, common_reward=rules.common_reward)

    def reset(self, seeds: np.ndarray) -> None:
        world = World(
            entities=np.zeros((len(seeds), self._entities, FEATURES), np.int32),
            food_total=np.zeros(len(seeds), np.int32),
        )
        kernels.spawn(world, self._start, seeds)
        self.start_from(world)

    def start_from(self, world: World, actions: np.ndarray | None = None) -> None:
        """Start episodes from given fields, and any `actions` [B, N] that led to them."""
        idle = np.zeros((len(world.entities), self.rules.players), np.int64)
        self.world, self._time, self._actions = world, 0, idle if actions is None else actions

    def step(self, actions: np.ndarray) -> Feedback:
        rules = self.rules
        kernels.move(self.world.entities, actions, rules.rows, rules.columns)
        rewards, cleared = kernels.load(self.world, actions, rules.penalty, rules.common_reward)
        self._time, self._actions = self._time + 1, actions
        return Feedback(rewards, cleared, ~cleared & (self._time >= rules.horizon))

    def keep(self, rows: np.ndarray) -> None:
        self.world, self._actions = take_rows(self.world, rows), self._actions[rows]

    def observe(self) -> Observation:
        obs = kernels.look(self.world.entities, self.rules.players, self.rules.reach, None)
        return Observation(obs.reshape(*obs.shape[:2], self.spec.obs_size))

    def state(self) -> np.ndarray:
        rules = self.rules
        top_level = max(rules.max_player_level, rules.max_food_level or 0)
        return kernels.summarise(self.world, rules.rows, rules.columns, top_level)

    def slots(self) -> np.ndarray:
        entities, players = self.world.entities, self.rules.players
        listed = np.empty((len(entities), players, self._entities), np.int64)
        kernels.look(entities, players, self.rules.reach, listed)
        return listed.take(self._places, axis=-1)

    def _failed_loads(self, row: int) -> tuple[Effect, ...]:
        """One for each food that is still there, though a player beside it has just loaded."""
        entities, players = self.world.entities[row], self.rules.players
        foods = entities[players:]
        moves = abs(entities[:players, None] - foods)[..., [ROW, COLUMN]].sum(axis=-1)
        failed = (self._actions[row, :, None] == LOAD) & (moves == 1) & (foods[:, LEVEL] > 0)
        lifters = {players + food: player for player, food in np.argwhere(failed).tolist()}
        return tuple(Effect("event", player, food, "too heavy") for food, player in lifters.items())

    def scene(self, row: int) -> Scene:
        rules = self.rules
        entities = (
            Entity(
                "agent" if index < rules.players else "food",
                x=across + 0.5,
                y=rules.rows - down - 0.5,
                radius=RADIUS,
                present=level > 0,
                label=str(level) if level else "",
                sight=rules.sight if index < rules.players else None,
            )
            for index, (down, across, level) in enumerate(self.world.entities[row].tolist())
        )
        bounds = (0, 0, rules.columns, rules.rows)
        return Scene(bounds, tuple(entities), grid=True, effects=self._failed_loads(row))
