from dataclasses import replace

import numpy as np
import pytest

from arena import load_scenario
from arena.errors import ArenaError
from arena.scenario import builtin_files
from arena.view import frames, record
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.overlays import choose_overlays
from arena.view.overlays.base import MOST_ENTITIES
from arena.view.overlays.latent import principal_path
from arena.view.overlays.outcomes import ghosts
from arena.view.recording.predictions import belief_checks, predictions_by
from arena.view.screen.frame import agent_cards, draw_panes, draw_still, make_canvas
from arena.view.screen.pane import ViewState
from tests.view.players import Explainer


def explained(name, seed=0):
    scenario = load_scenario(name)
    return record(scenario, Explainer(scenario), seed)


def look(episode, **view):
    return draw_panes(make_canvas((1120, 630)), [episode], ViewState(**view))[1]


@pytest.fixture
def arrows(monkeypatch):
    drawn, draw = [], Canvas.arrow

    def spy(canvas, start, tip, colour, width=2, alpha=1):
        drawn.append((start, tip, colour, width))
        draw(canvas, start, tip, colour, width, alpha)

    monkeypatch.setattr(Canvas, "arrow", spy)
    return drawn


@pytest.mark.parametrize(
    ("name", "seat"), [("navigation", 3), ("foraging-partial", 0), ("tag", 3), ("2s3z-duel", 6)]
)
def test_attention_arrows_end_where_the_observation_says_the_entity_is(arrows, name, seat):
    episode, checked = explained(name, 1), 0
    layout = episode.spec.seats[seat].layout
    for step in range(0, min(episode.length, 12), 2):
        offsets = layout.offsets(episode.obs[step, seat])
        for slot in np.flatnonzero(~np.isnan(offsets[:, 0]))[1:][step % 3 :: 3]:
            weights = np.zeros_like(episode.attention)
            weights[step, seat, slot] = 1
            arrows.clear()
            focused = replace(episode, outputs={"attention": weights})
            lens = look(focused, time=step, seat=seat, overlays={"attention"})
            goal = lens.camera.point(*(episode.positions[step, seat] + offsets[slot]))
            if lens.camera.area.collidepoint(goal) and goal.distance_to(lens.place(seat)) > 85:
                ((start, tip, _, _),) = [arrow for arrow in arrows if arrow[2] == theme.ATTENTION]
                edge = lens.radius(episode.slots[step, seat, slot]) + 2
                assert tip.move_towards(goal, edge).distance_to(goal) < 0.1
                assert start.distance_to(lens.place(seat)) == pytest.approx(lens.radius(seat) + 2)
                checked += 1
    assert checked


def test_in_a_melee_an_arrow_lies_over_the_units_that_it_crosses_but_not_their_numbers():
    episode = explained("2s3z")
    weights = np.zeros_like(episode.attention)
    weights[0, 0, episode.slots[0, 0].tolist().index(2)] = 1
    row = [replace(e, x=10 + 1.3 * i, y=16) for i, e in enumerate(episode.scenes[0].entities)]
    scenes = (replace(episode.scenes[0], entities=tuple(row)), *episode.scenes[1:])
    episode = replace(episode, scenes=scenes, outputs={"attention": weights})
    canvas = make_canvas((1120, 630))
    lens = draw_panes(canvas, [episode], ViewState(overlays={"attention"}, zoom=3))[1]
    (x, y), edge = map(round, lens.place(1)), round(0.7 * lens.radius(1))
    yellow = np.abs(canvas.pixels()[y].astype(int) - theme.ATTENTION).max(axis=1) < 20
    assert yellow[x - edge] and yellow[x + edge] and not yellow[x - 5 : x + 6].any()


@pytest.mark.parametrize(("shift", "right"), [(0, True), (1, False)])
def test_beliefs_are_checked_against_the_others_true_attention(shift, right):
    episode = explained("spread")  # everyone sees all 6 entities, each in an order of its own
    steps, slots = np.arange(episode.length), episode.slots[:-1]
    beliefs = np.zeros_like(episode.outputs["beliefs"])
    for other in (1, 2):
        top = slots[steps, other, episode.attention[:, other].argmax(axis=1)]
        own = slots[0, 0].tolist()
        beliefs[steps, 0, own.index(other), [(own.index(e) + shift) % 6 for e in top]] = 1
    checks = belief_checks(replace(episode, outputs=episode.outputs | {"beliefs": beliefs}), 0)
    checked = checks.truth >= 0
    assert checked.sum() == 2 * episode.length
    assert (checks.truth[:, own.index(2)] == top).all()
    assert (checks.right[checked] == right).all() and (checks.odds[checked] == 1 / 6).all()


def test_chance_stands_beside_accuracy_and_counts_only_legal_actions():
    episode = explained("spread")
    card = agent_cards(look(episode, time=3), ViewState(overlays={"predictions"}))[0][0]
    assert card.remark.endswith("right, chance 20%")
    battle = explained("2s3z")  # at first a unit can only stop or move
    assert predictions_by(battle, 0).chance(0) == pytest.approx(1 / 5)


def test_a_picked_row_is_drawn_from_that_entity_whichever_slot_it_is_in(arrows):
    episode = explained("navigation")
    beliefs = np.zeros_like(episode.outputs["beliefs"])
    beliefs[:, 0, 6, 4] = 1  # the second nearest ally attends to the furthest landmark in view
    episode = replace(episode, outputs={"beliefs": beliefs})
    assert len(set(episode.slots[:12, 0, 6])) > 1
    for step in range(12):
        source, target = episode.slots[step, 0, [6, 4]].tolist()
        arrows.clear()
        lens = look(episode, time=step, focus=source, overlays={"beliefs"})
        if lens.place(source).distance_to(lens.place(target)) > 40:
            ((start, tip, _, _),) = arrows
            assert start.distance_to(lens.place(source)) < lens.radius(source) + 3
            assert tip.distance_to(lens.place(target)) < lens.radius(target) + 4


@pytest.mark.parametrize("name", ["navigation", "foraging", "2s3z-duel"])
def test_perfect_predictions_are_all_right_and_their_ghosts_lie_on_the_entities(name):
    episode = explained(name)
    spec, seats, steps = episode.spec, range(len(episode.names)), np.arange(episode.length)
    about = np.stack([spec.modelled_seats(seat, episode.slots[:-1]) for seat in seats], axis=1)
    actions = episode.actions if spec.continuous else np.eye(spec.action_size)[episode.actions]
    outputs = {
        "predicted_actions": actions[steps[:, None, None], about].astype(np.float32),
        "predicted_obs": episode.obs[steps[:, None, None], about],
    }
    perfect, seat = replace(episode, outputs=outputs), seats[-1]
    assert predictions_by(perfect, seat).accuracy(episode.length) == 1
    places = ghosts(look(perfect, time=6, seat=seat))
    assert len(places) > 1
    for entity, place in places.items():
        assert place == pytest.approx(episode.positions[6, entity], abs=1e-4)


def test_in_a_crowd_the_arrows_go_to_the_heaviest_and_to_the_picked_agent(arrows):
    episode = explained("27m_vs_30m")
    slots = episode.slots[0, 0].tolist()
    weights = np.zeros_like(episode.attention)
    weights[0, 0] = 0.01 + np.arange(len(slots)) / 1000
    lens = look(replace(episode, outputs={"attention": weights}), overlays={"attention"}, zoom=3)
    seen = [slot for slot, entity in enumerate(slots) if entity >= 0]
    widths = [width for _, _, colour, width in arrows if colour == theme.ATTENTION]
    assert len(seen) > MOST_ENTITIES >= len(widths) > 0
    assert min(widths) >= 1 + 8 * weights[0, 0, seen[-MOST_ENTITIES]] - 1e-6

    moves = np.zeros_like(episode.outputs["predicted_actions"])
    moves[..., 2] = 1
    last = int(lens.modelled[0].max())
    arrows.clear()
    moving = replace(episode, outputs={"predicted_actions": moves})
    lens = look(moving, focus=last, overlays={"predictions"})
    tails = [start for start, _, colour, _ in arrows if colour == theme.PREDICTION]
    assert len(tails) == MOST_ENTITIES
    assert tails[-1].distance_to(lens.place(last)) == pytest.approx(lens.radius(last) + 3)


def test_predictions_in_seat_order_are_not_pinned_on_nearest_neighbours():
    episode = explained("navigation")
    by_seat = np.ones((25, 7, 6, 2), np.float32)
    assert not len(predictions_by(replace(episode, outputs={"predicted_actions": by_seat}), 0).step)
    by_seat[:, :, 3:] = 0  # as a file pads them, beside a role that sees more
    assert (
        len(predictions_by(replace(episode, outputs={"predicted_actions": by_seat}), 0).step) == 75
    )


def test_the_shots_in_a_paused_picture_are_those_of_the_actions_in_its_panel():
    episode, checked = explained("2s3z"), 0
    for step in range(episode.length):
        for shot in look(episode, time=step, overlays=set()).scene.effects:
            if shot.source < 5:
                actions = episode.spec.seats[shot.source].actions
                assert actions[episode.actions[step, shot.source]].target == shot.target
                checked += 1
    assert checked > 20


def test_nothing_in_a_foggy_picture_depends_on_what_the_seat_has_not_observed():
    episode = explained("2s3z")
    attacks = np.zeros_like(episode.outputs["predicted_actions"])
    attacks[..., 6:] = 0.2
    episode = replace(episode, outputs={"predicted_actions": attacks}, person=0)

    def blur(scene, moment):
        unseen = episode.unseen(0, moment)
        entities = (replace(e, y=10) if i in unseen else e for i, e in enumerate(scene.entities))
        return replace(scene, entities=tuple(entities))

    blurred = replace(episode, scenes=tuple(map(blur, episode.scenes, range(999))))
    assert episode.unseen(0, 0) and not episode.unseen(0, 6)
    for fog in (True, False):
        one, other = (list(frames(e, [0, 6], fog=fog, size=(640, 360))) for e in (episode, blurred))
        assert list(map(np.array_equal, one, other)) == [fog, fog]


def test_the_fog_lifts_when_the_seat_is_out_of_play():
    episode = record("2s3z", "random")
    moment, seat = np.argwhere(~episode.active)[0].tolist()
    assert look(episode, seat=seat, fog=True).hidden
    assert not look(episode, seat=seat, fog=True, time=moment).hidden


def test_a_predicted_attack_points_at_its_target_even_if_they_touch(arrows):
    episode, touching = explained("2s3z"), 0
    predicted = np.full_like(episode.outputs["predicted_actions"], np.nan)
    predicted[:, 0, 1] = np.arange(11) == 8  # seat 0 expects seat 2 to attack entity 7
    episode = replace(episode, outputs={"predicted_actions": predicted})
    for step in predictions_by(episode, 0).step.tolist():
        arrows.clear()
        lens = look(episode, time=step, overlays={"predictions"})
        ((tail, tip, _, _),) = [arrow for arrow in arrows if arrow[2] == theme.PREDICTION]
        way = lens.place(7) - lens.place(2)
        assert (tip - tail).normalize().dot(way.normalize()) > 0.999
        touching += way.length() < lens.radius(2) + lens.radius(7) + 4
    assert touching


def test_running_accuracy_counts_up_to_the_step_shown():
    episode = explained("spread")
    for step in (0, 7, 24):
        expected = (episode.actions[: step + 1, [0, 2]] == 1).mean()
        assert predictions_by(episode, 1).accuracy(step) == pytest.approx(expected)


def test_a_continuous_prediction_is_right_within_45_degrees():
    episode = explained("navigation")
    actions = np.broadcast_to(np.float32([1, 0]), episode.actions.shape)
    predicted = np.broadcast_to(np.float32([[1, 0.9], [0.9, 1], [-1, 0]]), (25, 7, 3, 2))
    episode = replace(episode, actions=actions, outputs={"predicted_actions": predicted})
    assert predictions_by(episode, 0).right[:3].tolist() == [True, False, False]
    timid = replace(episode, outputs={"predicted_actions": predicted / 10})
    assert not predictions_by(timid, 0).right.any()  # it expected them to stay still


def test_the_latent_path_keeps_distances_and_skips_steps_out_of_play():
    latents = np.array([[0, 0, 0], [0, 3, 4], [np.nan] * 3, [0, 6, 8]])
    assert principal_path(latents) == pytest.approx(
        np.array([[0, 0.5], [0.5, 0.5], [np.nan] * 2, [1, 0.5]]), nan_ok=True
    )
    assert principal_path(np.ones((2, 1))).tolist() == [[0.5, 0.5]] * 2


def test_the_panel_names_the_outputs_that_a_policy_lacks():
    episode = record("spread", [Explainer(load_scenario("spread")), "scripted"])
    view = ViewState(overlays={"attention", "latent", "ghosts", "choice"})
    assert agent_cards(look(episode, seat=0), view)[1] == ""
    cards, note = agent_cards(look(episode, seat=1), view)
    assert [card.title for card in cards] == ["Choice", "Return"]
    assert note == "This policy gives no attention, predicted observations or latent."


def card_texts(lens, overlay):
    canvas, texts = make_canvas((800, 450)), []
    canvas.text = lambda text, *_, **__: texts.append(text)
    agent_cards(lens, ViewState(overlays={overlay}))[0][0].draw(canvas, canvas.area)
    return texts


def test_a_fallen_player_still_sees_how_they_were_predicted():
    episode = explained("2s3z")
    moment, seat = np.argwhere(~episode.active)[0].tolist()
    episode = replace(episode, person=seat)
    last, later = (
        card_texts(look(episode, seat=seat, time=moment + lag), "predictions") for lag in (-1, 2)
    )
    assert last == later and last.count("stop · 70%") == 4


def test_the_choice_leaves_out_actions_that_the_seat_never_has():
    texts = card_texts(look(record("2s3z", "scripted")), "choice")
    assert {"stop", "attack 7", "illegal"} <= set(texts) and "no-op" not in texts


def test_the_scene_takes_the_width_that_the_panel_has_no_use_for():
    episodes = record("spread", "random"), replace(rich := explained("spread"), person=0), rich
    plain, played, narrow = (look(episode).camera.area.width for episode in episodes)
    assert plain == played > 1.4 * narrow


@pytest.mark.parametrize("filling", [np.nan, np.inf, -3e38, 0])
def test_wild_outputs_are_drawn_without_failing(filling):
    for episode in (explained("spread"), explained("navigation")):
        for values in episode.outputs.values():
            values[1:] = filling
        canvas = make_canvas((640, 360))
        draw_still(canvas, [episode], ViewState(time=2.5, focus=1, overlays=choose_overlays("all")))
        assert (canvas.pixels() == theme.SIDES[0]).all(axis=-1).any()


@pytest.mark.parametrize("name", builtin_files())
def test_every_scenario_draws_with_every_overlay(name):
    episode, canvas, pictures = explained(name), make_canvas((640, 360)), set()
    for time in (0, episode.length / 2 + 0.25, episode.length):
        draw_still(
            canvas, [episode], ViewState(time=time, focus=1, overlays=choose_overlays("all"))
        )
        pictures.add(canvas.pixels()[30:-30, :300].tobytes())
    assert len(pictures) == 3


def test_overlays_are_chosen_by_name():
    assert choose_overlays("latent, trails") == {"latent", "trails"}
    assert choose_overlays("none") == set()
    with pytest.raises(ArenaError, match="Did you mean 'attention'"):
        choose_overlays("atention")


@pytest.mark.parametrize(("order", "shown"), [(None, True), ("seats", True), ("slots", False)])
def test_predictions_in_another_order_than_the_scenarios_are_not_shown(order, shown):
    scenario = load_scenario("spread")
    fitting, other = Explainer(scenario), Explainer(scenario)
    other.name, other.card = "other", other.card.model_copy(update={"predictions": order})
    episode = record(scenario, [other, fitting, fitting])
    for name in ("predicted_actions", "predicted_obs", "predicted_rewards"):
        assert (episode.output(name, 0) is not None) == shown
        assert episode.output(name, 1) is not None
    assert episode.output("latent", 0) is not None
