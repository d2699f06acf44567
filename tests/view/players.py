"""Policies that give every explanation, with values that tests can work out."""

import numpy as np

from arena import noise
from arena.policies.base import EXPLANATIONS, Policy
from arena.policies.scripted import scripted_policy


class Explainer(Policy):
    """Plays as the script does. It attends most to what is nearest, and expects action 1."""

    name = "explainer"
    explanations = EXPLANATIONS
    memory_size = 8

    def __init__(self, scenario):
        self.spec, self.script = scenario.spec, scripted_policy(scenario)
        self.card = self.script.card
        self.memory_size += self.script.memory_size
        self.width = max(len(seat.layout.slots) if seat.layout else 1 for seat in self.spec.seats)
        slots = np.zeros((len(self.spec.seats), self.width), np.int64)
        self.others = len(self.spec.modelled_seats(0, slots)) or 1

    def attend(self, obs, seat):
        layout = self.spec.seats[seat].layout
        if layout is None:
            return np.ones(1)
        distance = np.linalg.norm(layout.offsets(obs), axis=-1)
        weights = np.nan_to_num(np.exp(-3 * distance / (np.nanmean(distance) + 1e-6)))
        weights[0] = 0.02
        return np.pad(weights / weights.sum(), (0, self.width - len(weights)))

    def act(self, inputs, memory, wanted):
        outputs, kept = self.script.act(inputs, memory[:, 8:], wanted)
        rows, spec = len(inputs.obs), self.spec
        attention = np.array(list(map(self.attend, inputs.obs, inputs.seat)), np.float32)
        latent = 0.8 * memory[:, :8] + noise.normals(inputs.key, 8)
        expected = np.full(spec.action_size, 0.3 / (spec.action_size - 1), np.float32)
        expected[1] = 0.7
        return outputs | {
            "attention": attention,
            "beliefs": np.stack([np.roll(attention, k, axis=1) for k in range(self.width)], 1),
            "latent": latent,
            "predicted_actions": np.tile(expected, (rows, self.others, 1)),
            "predicted_obs": inputs.obs[:, None].repeat(self.others, axis=1),
            "predicted_rewards": latent[:, :1].repeat(self.others, axis=1) / 4,
        }, np.hstack([latent, kept])
