"""Any scenario as a PettingZoo parallel environment, for other people's training code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from arena.envs.rules import Engine
from arena.envs.spec import side_outcome
from arena.errors import ArenaError, suggest
from arena.policies.controller import TO_MOVE, Stepper
from arena.policies.scripted import scripted_policy
from arena.scenario import Scenario, load_scenario

FPS = 10

RenderMode = Literal["rgb_array", "human"]
ByAgent = dict[str, Any]


def make_env(
    scenario: Scenario | Path | str,
    engine: Engine | None = None,
    render_mode: RenderMode | None = None,
    *,
    all_seats: bool = False,
    trust_code: bool = False,
) -> "ArenaEnv":
    """Make a PettingZoo parallel environment from any scenario.

    Args:
        scenario: A built-in name, a file, an upstream id or a `Scenario`.
        engine: `"kernel"`, or `"reference"` for the package that defines the game.
        render_mode: `"rgb_array"` for pictures, or `"human"` for a window.
        all_seats: Whether scripted seats, such as the prey's, are agents too.
        trust_code: Whether the scenario may run the Python code that it names.

    Returns:
        A `ParallelEnv`, whose `reset(seed=s)` starts a tournament's episode of that seed.

    Raises:
        ArenaError: If the scenario cannot be loaded or is not trusted, or the mode is unknown.
    """
    return ArenaEnv(load_scenario(scenario, engine, trust_code), render_mode, all_seats)


class MaskedDiscrete(spaces.Discrete):
    """Unless it is given a mask, it samples among the actions that are legal now."""

    legal: np.ndarray | None = None

    def sample(self, mask: Any = None, *args: Any, **kwargs: Any) -> Any:
        unguided = mask is None and not args and not kwargs
        return super().sample(self.legal if unguided else mask, *args, **kwargs)


class ArenaEnv(ParallelEnv):
    """One episode at a time. `reset(seed=s)` starts the episode that seed `s` is in a tournament.

    An agent that dies or leaves is terminated, unless the reward is common: then it stays to
    collect it. An agent that waits for its turn stays too. The actions of both are ignored, and
    their infos hold `to_move: False`.
    """

    def __init__(self, scenario: Scenario, render_mode: RenderMode | None, all_seats: bool) -> None:
        modes = ["rgb_array", "human"]
        if render_mode is not None and render_mode not in modes:
            raise ArenaError(f"Unknown render_mode {render_mode!r}. {suggest(render_mode, modes)}")
        self.metadata = {"name": scenario.name, "render_modes": modes, "render_fps": FPS}
        self.scenario, self.render_mode = scenario, render_mode
        self._env = scenario.make_env()
        self._spec = spec = self._env.spec
        taken = [seat.scripted and not all_seats for seat in spec.seats]
        self._seats = {seat.name: n for n, seat in enumerate(spec.seats) if not taken[n]}
        self._script_seats = [seat for seat, scripted in enumerate(taken) if scripted]
        self._script = scripted_policy(scenario) if any(taken) else None
        self._generator = np.random.default_rng()
        self._started = False

        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.state_space = spaces.Box(-np.inf, np.inf, (spec.state_size,))
        self.observation_spaces: dict[str, spaces.Space] = {}
        self.action_spaces: dict[str, spaces.Space] = {}
        for name, index in self._seats.items():
            seat, count = spec.seats[index], len(spec.seats[index].actions)
            self.observation_spaces[name] = spaces.Box(-np.inf, np.inf, (seat.obs_size,))
            if spec.bounds is None:
                self.action_spaces[name] = MaskedDiscrete(count)
            else:
                low, high = np.array(spec.bounds, np.float32)[:, :count]
                self.action_spaces[name] = spaces.Box(low, high)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Without a seed, it draws one from a generator that the last given seed started."""
        if seed is None:
            seed = int(self._generator.integers(2**63))
        elif isinstance(seed, int | np.integer) and 0 <= seed < 2**63:
            self._generator = np.random.default_rng(seed)
        else:
            raise ArenaError(f"The seed {seed!r} is not a whole number from 0 to 2**63 - 1.")
        self._env.reset(np.array([seed], np.int64))
        if self.render_mode and not self._started:
            self._env.scene(0)  # asked later, an outside game would have to replay the episode
        self._look()
        self._stepper = Stepper(self._script, self._spec, int(seed)) if self._script else None
        self.agents, self._started = self._present(), True
        return self._report(self.agents)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:
        if not self.agents:
            raise ArenaError("No episode is running. Call reset() first.")
        joint = self._spec.blank_actions(len(self._spec.seats), 0)
        for name in actions.keys() - self._seats.keys():
            raise ArenaError(f"There is no agent {name!r}. {suggest(str(name), self._seats)}")
        for name in self.agents:
            if self._moves(self._seats[name]):
                if name not in actions:
                    raise ArenaError(f"No action was given for {name!r}. Give one for each agent.")
                self._enter(name, actions[name], joint)
        if self._stepper:
            seats = [seat for seat in self._script_seats if self._moves(seat)]
            joint[seats] = self._stepper.act(seats, self._obs, self._legal)

        feedback = self._env.step(joint[None])
        self._look()
        ended, cut = bool(feedback.terminated[0]), bool(feedback.truncated[0])
        present = self._present()
        names = list(dict.fromkeys(self.agents + present))
        self.agents = [] if ended or cut else present

        obs, infos = self._report(names)
        if feedback.outcome is not None and not self.agents:
            for name in names:
                side = self._spec.sides[self._seats[name]]
                infos[name]["outcome"] = float(side_outcome(side, feedback.outcome[0]))
        earned = feedback.rewards[0].tolist()
        rewards = {name: earned[self._seats[name]] for name in names}
        terminations = dict.fromkeys(names, True) | dict.fromkeys(present, ended)
        truncations = dict.fromkeys(names, False) | dict.fromkeys(present, cut)
        return obs, rewards, terminations, truncations, infos

    def _look(self) -> None:
        obs, legal, active = self._env.observe()
        self._obs = obs[0]
        self._legal = self._spec.own_actions if legal is None else legal[0]
        self._active = None if active is None else active[0].tolist()
        waiting = self._env.waiting()
        self._waiting = set() if waiting is None else set(np.flatnonzero(waiting[0]).tolist())

    def _moves(self, seat: int) -> bool:
        return self._active is None or self._active[seat]

    def _present(self) -> list[str]:
        if self._active is None or self._spec.common_reward:
            return list(self._seats)
        seats = self._seats.items()
        return [name for name, seat in seats if self._active[seat] or seat in self._waiting]

    def _report(self, names: list[str]) -> tuple[ByAgent, ByAgent]:
        """Observations and infos. Callers may change them without harm."""
        obs: ByAgent = {}
        infos: ByAgent = {name: {} for name in names}
        for name in names:
            index, space = self._seats[name], self.action_spaces[name]
            seat = self._spec.seats[index]
            obs[name] = self._obs[index, : seat.obs_size].copy()
            if self._active is not None:
                infos[name][TO_MOVE] = self._active[index]
            if isinstance(space, MaskedDiscrete):
                space.legal = self._legal[index, : len(seat.actions)].view(np.int8)
                infos[name]["action_mask"] = space.legal.copy()
        if self.render_mode == "human":
            self.render()
        return obs, infos

    def _enter(self, name: str, action: Any, joint: np.ndarray) -> None:
        """Check one agent's action and write it into `joint`. A continuous one is clipped."""
        seat, space, given = self._seats[name], self.action_spaces[name], np.asarray(action)
        if isinstance(space, spaces.Box):
            numeric = given.dtype.kind in "iuf" and given.shape == space.shape
            if not (numeric and np.isfinite(given).all()):
                raise ArenaError(
                    f"The action {action!r} of {name!r} is not {len(space.low)} finite numbers."
                )
            joint[seat, : len(given)] = np.minimum(np.maximum(given, space.low), space.high)
            return
        assert isinstance(space, MaskedDiscrete) and space.legal is not None
        index = given.item() if given.dtype.kind in "iu" and given.size == 1 else -1
        if not (0 <= index < len(space.legal) and space.legal[index]):
            raise ArenaError(
                f"The action {action!r} of {name!r} is not legal now. Choose one of "
                f"{np.flatnonzero(space.legal).tolist()}, as info['action_mask'] shows."
            )
        joint[seat] = index

    def state(self) -> np.ndarray:
        self._require_reset()
        return self._env.state()[0]

    def render(self) -> np.ndarray | None:
        """uint8 [H, W, 3], or None if the mode is "human" and the picture goes to a window."""
        from arena.view import draw_scene

        self._require_reset()
        picture = draw_scene(self._env.scene(0))
        if self.render_mode != "human":
            return picture
        import pygame

        size = picture.shape[1::-1]
        window = pygame.display.get_surface() or pygame.display.set_mode(size)
        window.blit(pygame.image.frombytes(picture.tobytes(), size, "RGB"), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        pygame.time.wait(1000 // FPS)
        return None

    def close(self) -> None:
        self._env.close()
        self.agents, self._started = [], False
        if self.render_mode == "human":
            import pygame

            pygame.display.quit()

    def _require_reset(self) -> None:
        if not self._started:
            raise ArenaError("No episode has started. Call reset() first.")
