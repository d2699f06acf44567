"""What can be shown about the selected agent. To add an overlay, list it in `OVERLAYS`."""

from collections.abc import Iterable

from arena.errors import ArenaError, suggest
from arena.view.overlays.actions import PREDICTIONS
from arena.view.overlays.attention import ATTENTION, BELIEFS
from arena.view.overlays.latent import LATENT
from arena.view.overlays.outcomes import GHOSTS, REWARDS
from arena.view.overlays.senses import CHOICE, TRAILS, VISION

OVERLAYS = [ATTENTION, BELIEFS, PREDICTIONS, GHOSTS, REWARDS, LATENT, CHOICE, VISION, TRAILS]
"""In the order of their buttons and cards."""


def choose_overlays(names: Iterable[str] | str | None = None) -> set[str]:
    """The overlays that `names` asks for, perhaps with commas, or `all` or `none` of them."""
    if names is None:
        return {overlay.name for overlay in OVERLAYS if overlay.default}
    known = {overlay.name for overlay in OVERLAYS}
    words = set(names.replace(",", " ").split() if isinstance(names, str) else names)
    for word in sorted(words - known - {"all", "none"}):
        raise ArenaError(f"Unknown overlay {word!r}. {suggest(word, [*known, 'all', 'none'])}")
    return known if "all" in words else words & known
