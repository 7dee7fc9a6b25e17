"""Describing a model of your own, as ringtrace/handles.h does in C++."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import SupportsIndex

from ringtrace import _native


def _number(name: str, value: SupportsIndex, bits: int, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int, not {value!r}") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"{name} must be from {least} to 2**{bits} - 1, not {number}")
    return number


def _shapes(
    name: str, shapes: Iterable[Iterable[SupportsIndex | None]]
) -> tuple[tuple[int, ...], ...]:
    def size(value: SupportsIndex | None) -> int:
        return -1 if value is None else _number(f"a size in {name}", value, 63, -1)

    try:
        return tuple(tuple(map(size, shape)) for shape in shapes)
    except TypeError:
        raise TypeError(
            f"{name} must be a list of shapes, such as [(1, 3)], not {shapes!r}"
        ) from None


class Subgraph:
    """One graph of a session, from Session.add_subgraph."""

    def __init__(self, handle: _native.SubgraphHandle) -> None:
        self._handle = handle

    def add_op(
        self,
        name: str,
        *,
        layer: str = "",
        type: str = "",
        backend: str = "cpu",
        input_shapes: Iterable[Iterable[SupportsIndex | None]] = (),
        output_shapes: Iterable[Iterable[SupportsIndex | None]] = (),
        data_type: str = "",
        flops: SupportsIndex = 0,
        index: SupportsIndex | None = None,
        fused: SupportsIndex = 1,
        io_bytes: SupportsIndex = 0,
        quantized: bool = False,
    ) -> _native.Op:
        """Describes an op. The keywords are the fields of C++'s OpInfo.

        A size of -1 or None varies. In `flops`, a multiply-add is two.
        """
        return self._handle.add_op(
            name,
            backend,
            type,
            layer,
            data_type,
            _shapes("input_shapes", input_shapes),
            _shapes("output_shapes", output_shapes),
            -1 if index is None else _number("index", index, 32),
            _number("fused", fused, 32, least=1),
            _number("flops", flops, 64),
            _number("io_bytes", io_bytes, 64),
            bool(quantized),
        )

    def run(self, items: SupportsIndex | None = None) -> _native.Run:
        """One execution, for `with`. `items` counts its tokens, images or the like."""
        run = _native.new_run(self._handle)
        if items is not None:
            run.set_items(items)
        return run


class Session:
    """One loaded model. It ends when it and its subgraphs, ops and runs are gone."""

    def __init__(self, name: str) -> None:
        self._handle = _native.new_session(name)

    def add_subgraph(self, name: str) -> Subgraph:
        return Subgraph(self._handle.add_subgraph(name))
