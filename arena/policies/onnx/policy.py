"""A policy file, played by onnxruntime."""

import hashlib
import json
from collections.abc import Callable, Set
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from onnx import ModelProto

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.policies.base import EXPLANATIONS, Inputs, Outputs, Policy
from arena.policies.onnx import graph, runtime
from arena.policies.onnx.rewriting import row_by_row
from arena.policies.onnx.signature import Signature

ROWS_PER_CALL = 3072
"""At most, for each network in the file."""
_FEWEST_ROWS = 768
"""Smaller calls lose more to their own overhead than they gain from the cache."""
_CACHED_VALUES = 210_000
"""A call is fastest while a network's weights and its widest layer fit the processor's cache."""

_RANDOM_OPERATORS = ("Random", "Multinomial", "Bernoulli")
_QUANTISING_OPERATORS = "DynamicQuantize"
"""These take one scale from all the rows that they are given, so they are given one at a time."""

Feeds = dict[str, np.ndarray]


class OnnxPolicy(Policy):
    """Holds the file's content, so it can be sent to a worker that cannot see the file."""

    digest: str
    former_digest: str

    def __init__(self, data: bytes, name: str, source: object = None) -> None:
        """`data` is a self-contained model. Errors in it are reported under `source`."""
        source = source or f"Entrant {name!r}"
        model = graph.parse_model(data, source)
        if graph.external_tensors(model):
            raise ArenaError(f"{source}: its weights are in another file. Load it by its path.")
        self.name, self.data = name, data
        self.card = graph.read_card(model, source)
        self.signature = Signature.of(model.graph, source)
        self.memory_size = self.signature.width("state")
        self.explanations = EXPLANATIONS.intersection(self.signature.outputs)
        self.team_shaped = self.signature.team_size is not None

        self._acting = [name for name in self.signature.outputs if name not in EXPLANATIONS]
        self._obs_size = self.signature.width("obs")
        self._sessions: dict[frozenset[str], runtime.Session] = {}

        # The content settles the play of nearly every file. Only what it leaves open is added,
        # so that the digests in stored results, runs and people's games stay valid.
        self.digest = self.former_digest = graph.content_digest(model, self.card.greedy)
        self._quantised = any(op.startswith(_QUANTISING_OPERATORS) for op in graph.operators(model))
        if open_points := self.signature.withheld(model.graph) + ["row by row"] * self._quantised:
            self.digest = _hashed(self.digest, open_points)

        graph.prune(model.graph, self._acting)
        rows = _rows_per_call(model, self.card.networks)
        self._batch = max(3, rows * self.card.networks // (self.signature.team_size or 1))
        for operator in sorted(graph.operators(model)):
            if operator.startswith(_RANDOM_OPERATORS):
                raise ArenaError(
                    f"{source}: it draws its own random numbers ({operator}), so its episodes "
                    "could not be repeated. Export its logits, or the mean and spread of its "
                    "action, and the arena will sample."
                )

    def __repr__(self) -> str:
        return f"<OnnxPolicy {self.name!r} {self.digest[:12]}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_sessions": {}}

    def storage_key(self, held: Callable[[str], bytes | None]) -> str:
        """The key under which this policy's episodes, and no other's, are stored.

        `held` gives the file that already has a key. It may be one that the first release could
        not tell from this one, or one that differs only in the size of an input.
        """
        for key in [self.digest] if self._quantised else [self.former_digest, self.digest]:
            if (data := held(key)) and (data == self.data or self._same(OnnxPolicy(data, key))):
                return key
        return _hashed(self.digest, self.signature.inputs) if data else self.digest

    def _same(self, other: "OnnxPolicy") -> bool:
        return (self.digest, self.signature.inputs) == (other.digest, other.signature.inputs)

    def close(self) -> None:
        """Free the memory that running took. The policy can still be used."""
        self._sessions = {}

    @property
    def action_size(self) -> int:
        """The number of actions or action dimensions, measured if the file does not state it."""
        if stated := self.signature.outputs[self.signature.choice].width:
            return stated
        blank = {
            name: np.zeros((2, *filter(None, tensor.shape)), tensor.dtype)
            for name, tensor in self.signature.inputs.items()
        }
        return self._run(blank, frozenset())[self.signature.choice].shape[-1]

    def roles(self, spec: Spec) -> list[str]:
        try:
            return self.signature.roles(spec, self.card, self.action_size)
        except ValueError as reason:
            raise ArenaError(f"Entrant {self.name!r} does not fit: {reason}.") from None

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        takes = self.signature.inputs
        feeds = {"obs": resize(inputs.obs, self._obs_size)}
        if "seat" in takes:
            feeds["seat"] = inputs.seat
        if "state" in takes:
            feeds["state"] = memory
        if "last_action" in takes:
            last = inputs.last_action
            width = self.signature.width("last_action")
            feeds["last_action"] = last if last.ndim == 1 else resize(last, width)

        explained = frozenset(self.explanations & wanted)
        if size := self.signature.team_size:
            feeds, places = seat_teams(feeds, inputs, size)
            feeds = {name: feeds[name] for name in takes}
            outputs = {name: part[places] for name, part in self._run(feeds, explained).items()}
        else:
            outputs = self._run(feeds, explained)

        widest = inputs.legal.shape[1]
        for name in ("logits", "action", "action_std"):
            if name in outputs and outputs[name].shape[-1] > widest and self.card.roles:
                outputs[name] = outputs[name][..., :widest]  # padded for a role that is absent
        next_memory = outputs.pop("next_state", memory)
        if next_memory.shape != memory.shape:
            raise ArenaError(
                f"Entrant {self.name!r} gave 'next_state' of shape {list(next_memory.shape)} "
                f"for a 'state' of shape {list(memory.shape)}. Export it again."
            )
        return outputs, next_memory

    def _run(self, feeds: Feeds, explained: frozenset[str]) -> Outputs:
        """Run a batch of any size."""
        count = len(feeds["obs"])
        if count == 1:  # a lone row would take a matrix-vector path, which rounds differently
            doubled = {name: part.repeat(2, axis=0) for name, part in feeds.items()}
            return {name: part[:1] for name, part in self._call(doubled, explained).items()}
        if count <= self._batch:
            return self._call(feeds, explained)
        calls = -(-count // self._batch)
        pieces = [
            self._call({name: part[start:end] for name, part in feeds.items()}, explained)
            for start, end in pairwise(count * call // calls for call in range(calls + 1))
        ]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    def _call(self, feeds: Feeds, explained: frozenset[str]) -> Outputs:
        if explained not in self._sessions:
            self._sessions[explained] = self._open([*self._acting, *explained])
        outputs = self._sessions[explained].run(feeds)
        rows = feeds["obs"].shape[:-1]
        for name, values in outputs.items():
            if values.shape[: len(rows)] != rows:
                raise ArenaError(
                    f"Entrant {self.name!r} gave {name!r} of shape {list(values.shape)} for a "
                    f"batch of {rows[0]}. Export it with a free batch axis."
                )
        return outputs

    def _open(self, outputs: list[str]) -> runtime.Session:
        model, subject = ModelProto.FromString(self.data), f"Entrant {self.name!r}"
        graph.prune(model.graph, outputs)
        return runtime.Session(row_by_row(model, subject) if self._quantised else model, subject)


def _rows_per_call(model: ModelProto, networks: int) -> int:
    matrices = [weight.dims for weight in model.graph.initializer if len(weight.dims) > 1]
    room = _CACHED_VALUES - sum(map(prod, matrices)) // networks
    return min(ROWS_PER_CALL, max(_FEWEST_ROWS, room // max([1, *map(max, matrices)])))


def _hashed(digest: str, more: object) -> str:
    return hashlib.sha256(json.dumps([digest, more], sort_keys=True).encode()).hexdigest()


def resize(rows: np.ndarray, width: int) -> np.ndarray:
    """`rows` [R, W], cut or padded with zeros on the right to `width`."""
    if rows.shape[1] < width:
        return np.pad(rows, ((0, 0), (0, width - rows.shape[1])))
    return rows if rows.shape[1] == width else rows[:, :width]


def seat_teams(
    feeds: Feeds, inputs: Inputs, size: int
) -> tuple[Feeds, tuple[np.ndarray, np.ndarray]]:
    """Rows [R, ...] as teams [B, size, ...], with `held` and `seat`; and each row's place there.

    A seat that the policy does not hold looks like one that has yet to see or do anything.
    """
    teams, team = np.unique(inputs.team, return_inverse=True)
    places = (team, inputs.seat)
    seated = {}
    for name, rows in (feeds | {"held": np.ones(len(team), bool)}).items():
        blank = -1 if rows.dtype == np.int64 else 0
        seated[name] = np.full((len(teams), size, *rows.shape[1:]), blank, rows.dtype)
        seated[name][places] = rows
    seated["seat"] = np.tile(np.arange(size), (len(teams), 1))
    return seated, places
