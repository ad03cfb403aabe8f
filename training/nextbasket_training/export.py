"""torch to ONNX. The exporter can freeze a length silently, so every graph is compared with torch at other shapes."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor, nn

from nextbasket.model.bundle import Network
from nextbasket.model.graph import Graph
from nextbasket.scoring.correlation import spread_entries
from nextbasket.scoring.tables import Tables
from nextbasket.shop.item import ItemFacts
from nextbasket_training.item_tables import loyalties, name_words
from nextbasket_training.networks.fitting import FittedNetwork, Module
from nextbasket_training.networks.windows import WINDOW
from nextbasket_training.timeline import Event, TrainingError

Inputs = Sequence[NDArray[Any]]  # of a graph
SUGGESTED_FROM = 2_500  # best sellers; the whole table is slow to scan on every write


class _Encode(nn.Module):
    best_sellers: Tensor

    def __init__(self, network: Module) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("best_sellers", network.output_table().detach()[:-1][:SUGGESTED_FROM].T.contiguous())

    def forward(
        self, basket: Tensor, item_index: Tensor, near_basket: Tensor, near_index: Tensor, spread: Tensor, last: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each sequence's state after its `last` basket, and the logits of the best sellers."""
        states = self.network(basket, item_index, near_basket, near_index, spread, sequences=last.shape[0])
        states = states.index_select(0, last)
        return states, states @ self.best_sellers


class _Terms(nn.Module):
    def __init__(self, network: Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, states: Tensor, item_index: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.terms(states, item_index)


def to_onnx(module: nn.Module, example: Callable[[int], Inputs], axes: Mapping[str, Mapping[int, str]]) -> Graph:
    """`example(n)` gives inputs whose varying lengths grow with n; `axes` names those lengths, input by input."""
    dimensions = {name: torch.export.Dim(name) for varying in axes.values() for name in varying.values()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # about torch's own internals
        program = torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, example(7))),
            input_names=list(axes),
            dynamic_shapes=[{axis: dimensions[name] for axis, name in varying.items()} for varying in axes.values()],
            verbose=False,
        )
        assert program is not None
        proto = program.model_proto
        for node in proto.graph.node:
            del node.metadata_props[:]  # stack traces, with this machine's paths
        graph = Graph(proto.SerializeToString())
        for size in range(1, WINDOW + 1):
            inputs = example(size)
            expected = module(*map(torch.from_numpy, inputs))
            for ours, theirs in zip(
                graph(*inputs), expected if isinstance(expected, tuple) else [expected], strict=True
            ):
                if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-3, atol=1e-4):
                    raise TrainingError("The ONNX export disagrees with torch, and no model was written.")
    return graph


def export_network(
    fitted: FittedNetwork, seen: Sequence[Event], sold: Sequence[str], catalogue: Sequence[ItemFacts]
) -> Network:
    """`seen` is what the network learned from. `sold` is every item sold, best sellers first."""
    module, rng, rows = fitted.module, np.random.default_rng(0), len(fitted.item_ids) + 1
    output = module.output_table().detach().numpy()

    def baskets(length: int) -> Inputs:
        """Sequences of every length up to this."""
        step = np.flatnonzero(np.arange(WINDOW) <= np.arange(length)[:, None])
        lines = np.argwhere(rng.random((len(step), min(rows, 8))) < np.r_[1, [0.5] * 7][:rows])
        x = step[lines[:, 0]], rng.permutation(rows)[lines[:, 1]]
        return *x, *spread_entries(*x, fitted.correlation), np.arange(length) * (WINDOW + 1)

    def items(count: int) -> Inputs:
        return rng.random((count, len(output[0])), np.float32) - 0.5, rng.integers(rows, size=count)

    lines = {name: {0: "lines"} for name in ("basket", "item_index")}
    entries = {name: {0: "entries"} for name in ("near_basket", "near_index", "spread")}
    encode = to_onnx(_Encode(module), baskets, lines | entries | {"last": {0: "sequences"}})
    terms = to_onnx(_Terms(module), items, {"states": {0: "items"}, "item_index": {0: "items"}})
    # Stock changes faster than a model, and says nothing about the past, so it stays out of the bundle.
    facts = {item.item_id: replace(item, available=None) for item in catalogue}
    listed = [facts.get(key) or ItemFacts(key) for key in dict.fromkeys([*fitted.item_ids, *sold, *sorted(facts)])]
    by_item = loyalties(seen, {item_id: item_id for item_id in fitted.item_ids})
    by_category = loyalties(seen, {item.item_id: item.category for item in catalogue})
    tables = Tables(
        output,
        *fitted.correlation,
        *fitted.companions,
        fitted.gamma_prior,
        fitted.taste,
        fitted.rhythm,
        np.array([by_item.get(item_id, (0, 0, 0)) for item_id in (*fitted.item_ids, None)], np.float32),
        *name_words([item.name for item in listed]),
        np.array([by_category.get(item.category, (0, 0, 0)) for item in listed], np.float32),
    )
    return Network(listed, tables, WINDOW, encode, terms)
