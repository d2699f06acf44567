"""The whole picture: a title bar, one or two panes, a panel of cards and a timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from pygame import FRect

from arena.policies.base import EXPLANATIONS
from arena.view.drawing import theme
from arena.view.drawing.camera import open_bounds
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.pixels import PixelCanvas
from arena.view.drawing.widgets import (
    CORNER,
    GAP,
    PADDING,
    TITLE_HEIGHT,
    PanelCard,
    bar,
    draw_button,
    draw_card,
    paragraph,
    wrap,
)
from arena.view.drawing.world import draw_token
from arena.view.overlays import OVERLAYS
from arena.view.overlays.base import Lens
from arena.view.overlays.outcomes import return_card
from arena.view.recording.episode import Episode
from arena.view.screen.pane import (
    LEGEND_HEIGHT,
    SCORES_HEIGHT,
    ViewState,
    draw_pane,
    make_lens,
    scene_area,
)

DEFAULT_SIZE = (1280, 720)
DESIGN = (1120, 630)
"""The room, in points, of the full layout. Larger windows differ only in scale and spare."""
COMPACT = (800, 450)
"""The least room that the layout works in. Down to here a window keeps the size of its text."""
TOP_HEIGHT = 46
BOTTOM_HEIGHT = 44
COLUMN_WIDTH = 280
HEADING_HEIGHT = 30
TALL = 760
"""A panel of this height holds every card in one column."""
SQUEEZE, STRETCH = 0.66, 1.5


def screen_scale(size: tuple[int, int], large_type: bool = False) -> float:
    """Pixels to a point, for a screen of `size`."""
    full, compact = (min(size[0] / width, size[1] / height) for width, height in (DESIGN, COMPACT))
    return compact if large_type else max(full, min(compact, 1))


def make_canvas(size: tuple[int, int]) -> PixelCanvas:
    return PixelCanvas(size, screen_scale(size))


@dataclass(frozen=True)
class Regions:
    """Where everything goes."""

    top: FRect
    panes: list[FRect]
    panel: FRect
    columns: int
    bottom: FRect

    @classmethod
    def lay_out(cls, canvas: Canvas, episodes: Sequence[Episode]) -> "Regions":
        """The panel has two columns for a heat map, or for other outputs if the scene has room."""
        whole = canvas.area.inflate(-2 * GAP, 0)
        height = whole.height - TOP_HEIGHT - BOTTOM_HEIGHT
        west, south, east, north = open_bounds(episodes[0].scenes[0])
        needed = (height - SCORES_HEIGHT - LEGEND_HEIGHT) * (east - west) / (north - south)
        spare = whole.width - len(episodes) * (needed + GAP)
        watched = {name for e in episodes if e.person is None for name in e.outputs}
        crowded = len(episodes) == 1 and "beliefs" in watched and height < TALL
        crowded &= whole.width > 3.7 * COLUMN_WIDTH
        roomy = watched & EXPLANATIONS and spare >= 2 * COLUMN_WIDTH + GAP
        columns = 2 if crowded or roomy else 1
        panel = FRect(0, TOP_HEIGHT, columns * (COLUMN_WIDTH + GAP) - GAP, height)
        panel.right = whole.right
        width = (whole.width - panel.width) / len(episodes)
        return cls(
            top=FRect(whole.left + 4, 0, whole.width - 4, TOP_HEIGHT),
            panes=[
                FRect(whole.left + pane * width, TOP_HEIGHT, width - GAP, height)
                for pane in range(len(episodes))
            ],
            panel=panel,
            columns=columns,
            bottom=FRect(whole.left + 4, panel.bottom, whole.width - 8, BOTTOM_HEIGHT),
        )


def draw_title(canvas: Canvas, area: FRect, episode: Episode, room: float = 260) -> float:
    """The scenario and the seed. Gives where they end."""
    seed = f"seed {episode.seed}"
    room -= canvas.measure(seed, 11) + 10
    x = area.left + 10 + canvas.text(episode.scenario, area.midleft, 17, bold=True, room=room)
    return x + canvas.text(seed, (x, area.centery + 2), 11, theme.MUTED)


def draw_toggles(
    canvas: Canvas, area: FRect, view: ViewState, lens: Lens, names: Sequence[str] = ()
) -> float:
    """From the right, a button for each overlay, or each of `names`. Gives where they begin."""
    x, listed = area.right, [o for o in OVERLAYS[::-1] if not names or o.name in names]
    roomy = sum(canvas.measure(overlay.name, 11) + 38 for overlay in listed) < area.width - 200
    for overlay in listed:
        on, available = overlay.name in view.overlays, overlay.available(lens)
        label = overlay.name if roomy or (on and available and overlay.needs) else ""
        colour = overlay.colour if available else None
        x = draw_button(canvas, (x, area.centery), overlay.key, label, on, colour)
    return x


def draw_timeline(canvas: Canvas, area: FRect, time: float, length: int) -> FRect:
    """How far the episode has got. Gives the track."""
    width = canvas.measure(f"step {length} / {length}", 11) + 16
    track = FRect(area.left, area.top, area.width - width, area.height)
    share = time / max(length, 1)
    bar(canvas, track, share, theme.SIDES[0], 5)
    canvas.shape((track.left + 2.5 + (track.width - 5) * share, track.centery), 6, theme.TEXT)
    canvas.text(f"step {int(time)} / {length}", area.midright, 11, theme.MUTED, "right")
    return track


def agent_cards(lens: Lens, view: ViewState) -> tuple[list[PanelCard], str]:
    """The cards of the overlays that are on, and a note on those that have nothing to show."""
    personal = lens.seat == lens.episode.person
    if not lens.acting and not personal:
        idle = "is not to move" if lens.episode.spec.turn_based else "is out of play"
        return [return_card(lens)], f"This agent {idle}."
    made = (
        overlay.card(lens)
        for overlay in view.shown(lens)
        if overlay.card and not (personal and overlay.name == "choice")
    )
    cards = [card for card in (*made, return_card(lens)) if card]
    missing = [
        str(overlay.needs).replace("_", " ").replace(" obs", " observations")
        for overlay in OVERLAYS
        if overlay.name in view.overlays and not overlay.available(lens)
    ]
    if personal or not missing:
        return cards, ""
    listed = " or ".join(filter(None, (", ".join(missing[:-1]), missing[-1])))
    return cards, f"This policy gives no {listed}."


def _height(cards: Sequence[PanelCard], factor: float = 1) -> float:
    return sum(card.height * factor + TITLE_HEIGHT + PADDING + GAP for card in cards) - GAP


def _split(cards: list[PanelCard], columns: int, room: float) -> list[list[PanelCard]]:
    """The cards in order: in one column if that has `room`, or else in two of like height."""
    if columns == 1 or _height([card for card in cards if not card.filler]) <= room:
        return [cards]
    cuts = ([cards[:cut], cards[cut:]] for cut in range(len(cards), -1, -1))
    return min(cuts, key=lambda parts: max(map(_height, parts)))


def draw_panel(
    canvas: Canvas, regions: Regions, lens: Lens, cards: list[PanelCard], note: str
) -> None:
    """The selected agent's name, as many cards as can be read, and the note if there is room."""
    panel, episode = regions.panel, lens.episode
    middle = panel.top + HEADING_HEIGHT / 2 - 3
    draw_token(canvas, lens.appearances[lens.seat], (panel.left + 14, middle), 10)
    x = panel.left + 32
    x += 8 + canvas.text(
        episode.names[lens.seat], (x, middle), 14, bold=True, room=panel.width - 120
    )
    seat = episode.spec.seats[lens.seat]
    title = episode.guide.title(seat.role) if seat.role in episode.guide.roles else seat.name
    canvas.text(title, (x, middle + 1), 11, theme.MUTED, room=panel.right - x)

    def arrange(cards: list[PanelCard], text: str) -> tuple[list[list[PanelCard]], float, bool]:
        footer = 16 * len(wrap(canvas, text, 11, panel.width - 8)) + 6 * bool(text)
        room = panel.height - HEADING_HEIGHT - footer
        columns = _split(cards, regions.columns, room)
        squeeze = 0.85 if cards and cards[-1].filler else SQUEEZE
        return columns, room, all(_height(column, squeeze) <= room for column in columns)

    # Cards are taken in order, and one that is too tall does not keep out the smaller ones.
    text = note
    if not arrange([card for card in cards if not card.filler], note)[2]:
        text = "No room for: " + ", ".join(card.title for card in cards)
    kept: list[PanelCard] = []
    for card in cards:
        kept += [card] * arrange([*kept, card], text)[2]
    if left_out := [card.title.lower() for card in cards if not (card.filler or card in kept)]:
        text = f"No room for: {', '.join(left_out)}."
    elif text != note:
        text = ""
    columns, room, _ = arrange(kept, text)
    columns = [column for column in columns if column]
    lowest = panel.top + HEADING_HEIGHT - GAP
    for index, column in enumerate(columns):
        width = (panel.width + GAP) / len(columns)
        factor = min((room - _height(column, 0)) / sum(card.height for card in column), STRETCH)
        y = panel.top + HEADING_HEIGHT
        for card in column:
            area = FRect(panel.left + index * width, y, width - GAP, _height([card], factor))
            if card is column[-1] and (card.filler or len(columns) > 1):
                area.height = panel.top + HEADING_HEIGHT + room - y
            draw_card(canvas, card, area)
            y, lowest = area.bottom + GAP, max(lowest, area.bottom)
    paragraph(
        canvas, FRect(panel.left + 4, lowest + 6, panel.width - 8, panel.bottom - lowest), text
    )


def draw_agent_panel(canvas: Canvas, regions: Regions, lens: Lens, view: ViewState) -> None:
    """It changes once a step, so the frames in between only copy it."""
    key = (lens.episode, lens.moment, lens.seat, lens.focus, sorted(view.overlays))
    canvas.reuse(
        regions.panel, key, lambda: draw_panel(canvas, regions, lens, *agent_cards(lens, view))
    )


def draw_panes(
    canvas: Canvas, episodes: Sequence[Episode], view: ViewState
) -> tuple[Regions, Lens]:
    """Start a picture. Gives its layout, and the lens that the panel is about."""
    canvas.clear()
    regions, lenses = Regions.lay_out(canvas, episodes), []
    for pane, area in enumerate(regions.panes):
        if len(episodes) > 1:
            canvas.hotspots.append((area, ("select", pane, view.seat)))
        lenses.append(make_lens(episodes, pane, view, scene_area(area)))
        draw_pane(canvas, lenses[-1], view, area, pane)
    if len(episodes) > 1:
        canvas.border(regions.panes[view.pane], theme.FAINT, CORNER, 1.5)
    return regions, lenses[view.pane]


def draw_still(canvas: Canvas, episodes: Sequence[Episode], view: ViewState) -> None:
    """The screen without its buttons, for pictures and videos."""
    regions, lens = draw_panes(canvas, episodes, view)
    draw_title(canvas, regions.top, episodes[0], regions.top.width)
    draw_agent_panel(canvas, regions, lens, view)
    draw_timeline(canvas, regions.bottom, view.time, max(episode.length for episode in episodes))
