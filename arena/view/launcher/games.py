"""The games on offer. What is slow to find out about one waits until it is looked at."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from pygame import FRect, Vector2

from arena.envs.scene import Scene
from arena.errors import ArenaError
from arena.policies.entrants import ZOO_PREFIX
from arena.policies.zoo import zoo
from arena.scenario import GAMES, Scenario, builtin_files, load_scenario
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import draw_icon
from arena.view.drawing.world import draw_scene, unit_kind
from arena.view.recording.lineup import by_preference


class GameEntry:
    """A game, and the seat and entrant that have been chosen in it."""

    def __init__(self, scenario: Scenario, favourites: tuple[str, ...]) -> None:
        self.scenario, self.trained = scenario, by_preference(zoo(scenario), favourites)
        self.entrants = [*self.trained, *scenario.rules.scripts, "random"]
        self.seat, self.entrant = 0, 0
        self.scene: Scene | None = None
        """How a board begins, once `prepare` has been called."""
        self._thumbnail = np.zeros((0, 0, 3), np.uint8)

    @property
    def lineup(self) -> str:
        """The chosen entrant, in a form that no folder of the same name can be taken for."""
        return ZOO_PREFIX + self.entrants[self.entrant]

    def prepare(self) -> None:
        (env := self.scenario.make_env()).reset(np.zeros(1, np.int64))
        scene = env.scene(0)
        places = np.array([(entity.x, entity.y) for entity in scene.entities])
        if len(places) and not scene.grid:  # an open world is framed on what is in it
            margin = 2 * max(entity.radius for entity in scene.entities)
            (west, south), (east, north) = places.min(axis=0) - margin, places.max(axis=0) + margin
            scene = replace(scene, bounds=(west, south, east, north), walls=())
        self.scene = scene
        env.close()

    @cached_property
    def seats(self) -> list[str]:
        """What to call each seat."""
        guide, entities = self.scenario.rules.guide, self.scene.entities if self.scene else ()
        kinds = [unit_kind(entity) if entity.health else "" for entity in entities]
        return [
            f"{''.join(kinds[index : index + 1]) or guide.title(seat.role)} {index}"
            for index, seat in enumerate(self.scenario.spec.seats)
        ]

    def draw(self, canvas: Canvas, area: FRect) -> None:
        canvas.fill(area, theme.GROUND)
        if icons := list(self.scenario.rules.guide.icons.values())[:4]:
            width = area.width / (len(icons) + 0.4)
            for place, icon in enumerate(icons):
                at = Vector2(area.centerx + (place + 0.5 - len(icons) / 2) * width, area.centery)
                draw_icon(canvas, icon, at, min(width, area.height) * 0.5, theme.side_colour(place))
        elif self.scene:
            width, height = (round(side * canvas.scale) for side in area.size)
            if self._thumbnail.shape[:2] != (2 * height, 2 * width):
                # Drawn large and then shrunk, so that the pieces are in proportion.
                self._thumbnail = draw_scene(self.scene, (2 * width, 2 * height))
            canvas.image(area, self._thumbnail, smooth=True)


def list_games(favourites: tuple[str, ...]) -> list[GameEntry]:
    """The built-in scenarios and any installed games. One of each family comes first."""
    scenarios = [load_scenario(name) for name in builtin_files()]
    for family in sorted(set(GAMES) - {scenario.rules.family for scenario in scenarios}):
        with suppress(ArenaError):  # such a family needs a scenario file to say which game
            if (scenario := load_scenario(family)).spec:
                scenarios.append(scenario)
    entries = [GameEntry(scenario, favourites) for scenario in scenarios]
    entries.sort(key=lambda entry: (favourites[0] not in entry.trained, -len(entry.trained)))
    families = [entry.scenario.rules.family for entry in entries]
    firsts = [entries[families.index(family)] for family in dict.fromkeys(families)]
    others = [entry for entry in entries if entry not in firsts]
    return firsts + sorted(others, key=lambda entry: (not entry.trained, entry.scenario.name))
