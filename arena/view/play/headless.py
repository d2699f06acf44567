"""A game played from a list of keys, with no window: pictures of play that can be made again."""

from collections.abc import Sequence
from pathlib import Path

from arena.errors import ArenaError
from arena.view.play.session import PlaySession
from arena.view.saving import check_suffix, save, save_picture
from arena.view.screen.frame import make_canvas


def play_keys(game: PlaySession, keys: Sequence[str], path: Path, size: tuple[int, int]) -> None:
    """Press a key for each step. A `.png` is then the player's screen; a video, the steps."""
    game.stepping, game.canvas = True, make_canvas(size)

    def wait_for_turn() -> None:
        while game.live and not game.acting:
            game.run(1)

    wait_for_turn()
    for turn, key in enumerate(map(str.lower, keys)):
        if not game.live:
            break
        played = game.length
        if (intent := game.intent(key)) is not None:
            game.ask(intent)
        if game.length == played:
            raise ArenaError(
                f"--keys: {key!r}, key {turn + 1}, is no action that is available in its step. "
                "The keys are up, down, left, right, space, e, q, digits and a game's own letters."
            )
        wait_for_turn()
    game.view.time, game.playing = game.length, False
    if check_suffix(path) == ".png":
        game.draw()
        save_picture(game.canvas.pixels(), path)
    elif game.length:
        save(game.episodes, path, speed=game.speed, size=size, fog=game.view.fog)
    else:
        raise ArenaError(f"{path}: nothing has been played. Give --keys, or use `arena watch`.")
