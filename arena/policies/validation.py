"""A first step, played beforehand, to refuse the entrants that would fail or be misjudged."""

import numpy as np

from arena.errors import ArenaError
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.function import FunctionPolicy
from arena.policies.inputs import first_inputs
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.sampling import choose_continuous, choose_discrete
from arena.scenario import Scenario


class FirstStep:
    """The start of one episode, on which any number of policies can be tried."""

    def __init__(self, scenario: Scenario) -> None:
        env = scenario.make_env()
        self._spec, (self._everyone, self._active) = env.spec, first_inputs(env)

    def check(self, policy: Policy) -> None:
        """Refuse a policy that has no role here, and a file or function that cannot play one."""
        spec = self._spec
        seats = [seat for role in policy.roles(spec) for seat in spec.roles[role]]
        rows = [seat for seat in seats if self._active[seat]]
        if not (rows and isinstance(policy, OnnxPolicy | FunctionPolicy)):
            return
        inputs = Inputs._make(part[rows] for part in self._everyone)
        outputs = _first_outputs(policy, inputs)
        (choose_continuous if spec.continuous else choose_discrete)(policy, outputs, inputs)
        if isinstance(policy, OnnxPolicy):
            _check_repeatable(policy, inputs, outputs)
            _check_scale(policy, outputs)
            policy.close()  # it may be only the workers that play it


def are_probabilities(scores: np.ndarray) -> bool:
    """Whether each row of `scores` [R, A] is a distribution."""
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-3))


def _first_outputs(policy: Policy, inputs: Inputs) -> Outputs:
    memory = np.zeros((len(inputs.obs), policy.memory_size), np.float32)
    try:
        return policy.act(inputs, memory, frozenset())[0]
    except ArenaError:
        raise
    except Exception as error:  # from the user's own function
        raise ArenaError(
            f"Entrant {policy.name!r} failed with {type(error).__name__}: {error}. "
            "A function takes NumPy arrays; export a torch module with `arena_agents.export`."
        ) from error


def _check_repeatable(policy: Policy, inputs: Inputs, outputs: Outputs) -> None:
    """Play the same rows again, beside those of a second episode in which nothing is seen."""
    blank = inputs._replace(obs=np.zeros_like(inputs.obs), team=inputs.team + inputs.team.max() + 1)
    both = Inputs._make(map(np.concatenate, zip(inputs, blank, strict=True)))
    again = _first_outputs(policy, both)
    for name, values in outputs.items():
        if not np.allclose(again[name][: len(values)], values, 1e-3, 1e-4, equal_nan=True):
            raise ArenaError(
                f"Entrant {policy.name!r} gave two different {name!r} for one observation, so its "
                "episodes could not be repeated. Export it in eval mode, without dropout, and "
                "with no softmax or normalisation over the batch axis."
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
