"""From an episode's arrays to a scene."""

import numpy as np

from arena.envs.scene import Effect, Entity, Scene, Sprite
from arena.games.overcooked import sprites
from arena.games.overcooked.kernels import COOKS, SERVED, SOUP_REWARD, World
from arena.games.overcooked.kitchen import LABELS, Kitchen, fixtures, shared_counters
from arena.games.overcooked.parameters import COUNTER, DISHES, FLOOR, HATCH, ONIONS, POT
from arena.games.overcooked.sprites import THINGS, box, placed

RADIUS = 0.42
TILE, WOOD, WORKTOP = (150, 160, 180), (78, 56, 42), (124, 92, 64)


class Painter:
    """Cooks and `fixtures` are entities, in the layout's order. The rest is scenery."""

    def __init__(self, kitchen: Kitchen) -> None:
        self._kitchen, self._fixtures = kitchen, fixtures(kitchen).tolist()
        self._room = self._paint_room()
        self._left_out = {
            cell: [placed(thing, self._centre(cell), 1.15) for thing in THINGS.values()]
            for cell in np.setdiff1d(kitchen.counters, shared_counters(kitchen)).tolist()
        }

    def _centre(self, cell: int) -> complex:
        column, row = divmod(cell, self._kitchen.height)
        return complex(column + 0.5, self._kitchen.height - row - 0.5)

    def _paint_room(self) -> Sprite:
        """A chequered floor that lets the theme's ground show through, and wooden counters."""
        shapes = []
        for cell, tile in enumerate(self._kitchen.tiles.tolist()):
            at = self._centre(cell)
            if tile == FLOOR:
                shapes += [box(TILE, at, at + corner, 0.13) for corner in (0.5 + 0.5j, -0.5 - 0.5j)]
            else:
                shapes.append(box(WOOD, at - 0.5 - 0.5j, at + 0.5 + 0.5j))
                shapes.append(box(WORKTOP, at - 0.485 - 0.43j, at + 0.485 + 0.485j))
        return tuple(shapes)

    def _fixture(self, cell: int, content: int, cooked: int, serving: bool) -> Sprite:
        tile = self._kitchen.tiles[cell]
        if tile == POT:
            return sprites.pot(content, cooked)
        if tile == HATCH:
            return sprites.hatch(serving)
        if tile == COUNTER:
            return sprites.passing_place(content)
        return {ONIONS: sprites.ONION_STACK, DISHES: sprites.DISH_STACK}[tile]

    def scene(self, world: World, row: int) -> Scene:
        kitchen = self._kitchen
        cells, facing, held, event, content, cooked = (part[row].tolist() for part in world)
        served = {
            cook: cells[cook] + int(kitchen.ahead[facing[cook]])
            for cook in range(COOKS)
            if event[cook] == SERVED
        }
        entities = []
        for cook, cell in enumerate(cells):
            at, sprite = self._centre(cell), sprites.cook(cook, facing[cook], held[cook])
            entities.append(Entity("agent", at.real, at.imag, RADIUS, sprite=sprite))
        for cell in self._fixtures:
            at, label = self._centre(cell), LABELS[kitchen.tiles[cell]]
            sprite = self._fixture(cell, content[cell], cooked[cell], cell in served.values())
            entities.append(
                Entity("landmark", at.real, at.imag, RADIUS, label=label, sprite=sprite)
            )
        effects = (
            Effect("event", cook, COOKS + self._fixtures.index(hatch), f"+{SOUP_REWARD}")
            for cook, hatch in served.items()
        )
        things = (each[content[cell]] for cell, each in self._left_out.items() if content[cell])
        return Scene(
            (0, 0, kitchen.width, kitchen.height),
            tuple(entities),
            grid=True,
            effects=tuple(effects),
            scenery=(self._room, *things),
        )
