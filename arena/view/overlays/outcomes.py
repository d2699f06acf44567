"""What an agent takes another to see, as ghosts, and to earn, against what it does earn."""

from functools import lru_cache

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import PanelCard, chart, number, paragraph
from arena.view.overlays.base import MOST_ENTITIES, Lens, Overlay
from arena.view.recording.episode import Episode
from arena.view.recording.predictions import modelled


def ghosts(lens: Lens) -> dict[int, np.ndarray]:
    """Where, in the scene, the seat takes its subject to see each entity that it really sees.

    Those nearest to the subject come first.
    """
    return _ghosts(lens.episode, lens.step, lens.seat, lens.subject)


@lru_cache(maxsize=2)
def _ghosts(episode: Episode, step: int, seat: int, subject: int | None) -> dict[int, np.ndarray]:
    if subject is None or (layout := episode.spec.seats[subject].layout) is None:
        return {}
    outputs = episode.output("predicted_obs", seat)
    assert outputs is not None
    predicted = outputs[step, modelled(episode, seat)[step].tolist().index(subject)]
    places = episode.positions[step, subject] + layout.offsets(predicted)
    entities = episode.slots[step, subject, : len(places)]
    known = np.flatnonzero((entities >= 0) & ~np.isnan(places).any(axis=1))
    slots, truth = known[known > 0], episode.positions[step]
    distances = np.linalg.norm(truth[entities[slots]] - truth[subject], axis=1)
    return {int(entities[slot]): places[slot] for slot in slots[distances.argsort(kind="stable")]}


def _draw_ghosts(canvas: Canvas, lens: Lens) -> None:
    shown = [(entity, place) for entity, place in ghosts(lens).items() if entity not in lens.hidden]
    for entity, place in shown[:MOST_ENTITIES]:
        at = Vector2(*lens.camera.points(place).clip(-1e4, 1e4))
        appearance, radius = lens.appearances[entity], max(lens.radius(entity), 7)
        canvas.line(
            [at.move_towards(lens.place(entity), radius), lens.place(entity)],
            theme.PREDICTION,
            1,
            0.5,
        )
        canvas.shape(at, radius, theme.PREDICTION, 0.12, outline=appearance.outline)
        canvas.shape(
            at, radius, theme.PREDICTION, 0.9, 1.2, dashed=True, outline=appearance.outline
        )
        canvas.text(appearance.tag, at, 10, theme.PREDICTION, "centre", True)


def _ghosts_card(lens: Lens) -> PanelCard:
    places, truth = ghosts(lens), lens.episode.positions[lens.step]
    errors = [np.linalg.norm(place - truth[entity]) for entity, place in places.items()]
    if len(places) > MOST_ENTITIES:
        text = f"Dashed: {MOST_ENTITIES} that it expects {lens.subject} to see."
    elif places:
        text = f"Dashed: what it expects {lens.subject} to see."
    else:
        text = "No place can be read in this step."
    remark = f"{number(float(np.mean(errors)))} off on average" if errors else ""
    return PanelCard(
        "Ghosts", 24, lambda canvas, area: paragraph(canvas, area, text), remark, theme.PREDICTION
    )


def _rewards_card(lens: Lens) -> PanelCard | None:
    episode, subject = lens.episode, lens.subject
    outputs = episode.output("predicted_rewards", lens.seat)
    if subject is None or outputs is None:
        return None
    steps, places = np.nonzero(lens.modelled == subject)
    predicted = np.full(episode.length, np.nan)
    predicted[steps] = outputs[steps, places]
    truth = episode.rewards[:, subject]

    def draw(canvas: Canvas, area: FRect) -> None:
        chart(canvas, area, [(truth, theme.TEXT), (predicted, theme.PREDICTION)], lens.step)

    remark = f"expected {number(predicted[lens.step])}, got {number(truth[lens.step])}"
    return PanelCard(f"{subject}'s reward", 60, draw, remark, theme.PREDICTION)


def return_card(lens: Lens) -> PanelCard:
    returns, colour = lens.episode.returns[:, lens.seat], lens.appearances[lens.seat].colour

    def draw(canvas: Canvas, area: FRect) -> None:
        chart(canvas, area, [(returns, colour)], lens.moment)

    return PanelCard("Return", 70, draw, number(returns[lens.moment]), theme.TEXT, filler=True)


GHOSTS = Overlay(
    "ghosts",
    "g",
    "what it expects another to see",
    theme.PREDICTION,
    "predicted_obs",
    above=_draw_ghosts,
    card=_ghosts_card,
    default=False,
)
REWARDS = Overlay(
    "rewards",
    "r",
    "what it expects another to earn",
    theme.PREDICTION,
    "predicted_rewards",
    card=_rewards_card,
)
