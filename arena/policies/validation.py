"""A first step, played beforehand, to refuse the entrants that would fail or be misjudged."""

import copy
from collections.abc import Set
from contextlib import suppress

import numpy as np

from arena.errors import ArenaError
from arena.policies.base import EXPLANATIONS, Inputs, Outputs, Policy
from arena.policies.function import FunctionPolicy
from arena.policies.inputs import first_inputs
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.onnx.runtime import RunFailure
from arena.policies.sampling import choose
from arena.scenario import Scenario


class FirstStep:
    """The start of one episode, on which any number of policies can be tried."""

    def __init__(self, scenario: Scenario) -> None:
        env = scenario.make_env()
        self._spec, (self._everyone, self._active) = env.spec, first_inputs(env)

    def check(self, policy: Policy) -> None:
        """Refuse a policy that has no role here, and a file or function that cannot play one."""
        spec, inputs = self._spec, self._inputs(policy)
        if not (len(inputs.obs) and isinstance(policy, OnnxPolicy | FunctionPolicy)):
            return
        outputs, memory = _act(policy, inputs)
        choose([(policy, outputs, inputs)], inputs, spec.continuous)
        if isinstance(policy, OnnxPolicy):
            _check_rows_apart(policy, inputs, memory)
            _check_scale(policy, outputs)
            policy.close()  # it may be only the workers that play it

    def find_explanations(self, policy: Policy) -> None:
        """Note what a user's `Policy` gives besides its actions. A failure is reported from play.

        A copy is asked, since one that has acted may hold things that cannot be sent to a worker.
        """
        if policy.explanations or isinstance(policy, OnnxPolicy | FunctionPolicy):
            return
        with suppress(Exception, SystemExit):
            outputs, _ = _act(copy.deepcopy(policy), self._inputs(policy), wanted=EXPLANATIONS)
            if given := EXPLANATIONS.intersection(outputs):
                policy.explanations = given

    def _inputs(self, policy: Policy) -> Inputs:
        seats = [seat for role in policy.roles(self._spec) for seat in self._spec.roles[role]]
        rows = [seat for seat in seats if self._active[seat]]
        return Inputs._make(part[rows] for part in self._everyone)


def are_probabilities(scores: np.ndarray) -> bool:
    """Whether each row of `scores` [R, A] is a distribution."""
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-3))


def _act(
    policy: Policy, inputs: Inputs, memory: np.ndarray | None = None, wanted: Set[str] = frozenset()
) -> tuple[Outputs, np.ndarray]:
    if memory is None:
        memory = np.zeros((len(inputs.obs), policy.memory_size), np.float32)
    try:
        return policy.act(inputs, memory, wanted)
    except ArenaError:
        raise
    except Exception as error:  # from the user's own function
        raise ArenaError(
            f"Entrant {policy.name!r} failed with {type(error).__name__}: {error}. "
            "A function takes NumPy arrays; export a torch module with `arena_agents.export`."
        ) from error


def _check_rows_apart(policy: Policy, inputs: Inputs, memory: np.ndarray) -> None:
    """Play the same rows alone, and then beside other episodes that see much, little or the same.

    Rounding can differ with the size of a batch, but not with its content. So the batches of one
    size must agree all but exactly, which also finds a slight influence of one row on another.
    """

    def beside(scale: float) -> Outputs:
        others = inputs._replace(obs=inputs.obs * scale, team=inputs.team + inputs.team.max() + 1)
        both = Inputs._make(map(np.concatenate, zip(inputs, others, strict=True)))
        outputs, after = _act(policy, both, np.concatenate([memory, memory * scale]))
        return {
            name: part[: len(memory)] for name, part in (outputs | {"next_state": after}).items()
        }

    twins = beside(1)
    comparisons = [(_act(policy, inputs, memory)[0], 1e-3), (beside(0), 1e-6)]
    with suppress(RunFailure):  # it may look things up by what it sees
        comparisons.append((beside(-8), 1e-6))
    for outputs, tolerance in comparisons:
        for name, values in outputs.items():
            if not np.allclose(values, twins[name], tolerance, tolerance / 10, equal_nan=True):
                raise ArenaError(
                    f"Entrant {policy.name!r} gave two different {name!r} for one observation, so "
                    "its episodes could not be repeated. Export it in eval mode, without dropout, "
                    "and with no softmax, normalisation or scaling over the batch axis."
                )


def _check_scale(policy: Policy, outputs: Outputs) -> None:
    """Sampling from probabilities or from a log spread works, but plays another policy."""
    if policy.card.greedy:
        return
    logits = outputs.get("logits")
    if logits is not None and logits.all() and are_probabilities(logits):  # a softmax has no zeros
        raise ArenaError(
            f"Entrant {policy.name!r} gives probabilities as its 'logits', so it would play almost "
            "at random. Leave out the softmax, or convert the file with `arena import onnx`."
        )
    if "action_std" in outputs and outputs["action_std"].min() < 0:
        raise ArenaError(
            f"Entrant {policy.name!r} gives a negative 'action_std'. "
            "Export the standard deviation itself, not its logarithm."
        )
