"""Calling a policy on made-up rows."""

import numpy as np

from arena.policies.base import Inputs


def rows(obs, actions=5, *, seat=None, last_action=None, team=None):
    count = len(obs)
    return Inputs(
        obs=np.asarray(obs, np.float32),
        seat=np.zeros(count, np.int64) if seat is None else np.asarray(seat),
        last_action=np.full(count, -1) if last_action is None else np.asarray(last_action),
        legal=np.ones((count, actions), bool),
        key=np.arange(count, dtype=np.uint64),
        team=np.arange(count) if team is None else np.asarray(team),
    )


def act(policy, inputs, memory=None, wanted=frozenset()):
    """The outputs, with the new memory as `next_state`."""
    if memory is None:
        memory = np.zeros((len(inputs.obs), policy.memory_size), np.float32)
    outputs, memory = policy.act(inputs, memory, wanted)
    return outputs | {"next_state": memory}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_batch_free(policy, inputs, sizes):
    """Every output of a row is the same, bit for bit, whatever batch it is in."""
    memory = noise(len(inputs.obs), policy.memory_size)
    whole = act(policy, inputs, memory, policy.explanations)
    for size in sizes:
        for start in (0, len(memory) - size):
            part = slice(start, start + size)
            some = Inputs._make(each[part] for each in inputs)
            for name, values in act(policy, some, memory[part], policy.explanations).items():
                np.testing.assert_array_equal(values, whole[name][part], f"{name}, {size} rows")
