"""The shapes of the inputs that a program gives an ONNX Runtime session."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ringtrace import _libraries, _native

Feed = Callable[..., Any]


class _Shape(tuple[int, ...]):
    """Stands for an input that has been bound."""


def _shape_of(value: Any) -> tuple[int, ...]:
    """That of a scalar if it has none."""
    if isinstance(value, _Shape):
        return value
    if isinstance(value, sys.modules["numpy"].ndarray):
        return tuple(value.shape)
    if isinstance(value, (list, tuple)):
        return (len(value), *_shape_of(value[0])) if value else (0,)
    if type(value).__name__ == "OrtValue" and value.has_value() and value.is_tensor():
        return tuple(value.shape())
    return ()


def _bound(binding: Any) -> dict[str, _Shape]:
    bound: dict[str, _Shape] = vars(binding).setdefault("_ringtrace", {})
    return bound


# For each method that runs a session: from its arguments to its inputs, by name.
FEEDS: dict[str, Feed] = {
    "run": lambda output_names, input_feed, *_, **__: input_feed,
    "run_with_ort_values": (
        lambda output_names, input_dict_ort_values, *_, **__: input_dict_ort_values
    ),
    "run_with_iobinding": lambda iobinding, *_, **__: _bound(iobinding),
    "run_with_ortvaluevector": (
        lambda run_options, feed_names, feeds, *_, **__: dict(zip(feed_names, feeds))
    ),
}

# The runtime does not say which inputs an IOBinding has, so we keep track. For each
# of its methods that binds one: from its arguments to the name and the shape.
BINDS: dict[str, Feed] = {
    "bind_cpu_input": lambda name, arr_on_cpu: (name, _shape_of(arr_on_cpu)),
    "bind_ortvalue_input": lambda name, ortvalue: (name, _shape_of(ortvalue)),
    "bind_input": (
        lambda name, device_type, device_id, element_type, shape, *_, **__: (
            name,
            map(int, shape),
        )
    ),
}


def binding(real: Callable[..., Any], read: Feed) -> Callable[..., Any]:
    def bind(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = real(self, *args, **kwargs)
        with contextlib.suppress(Exception):
            name, shape = read(*args, **kwargs)
            _bound(self)[name] = _Shape(shape)
        return result

    return bind


def packed(names: Iterable[str], read: Feed, args: Any, kwargs: Any) -> bytes:
    """The shapes of the inputs `names`, which `read` finds in the arguments."""
    try:
        feed = read(*args, **kwargs)
        return _native.pack_shapes([_shape_of(feed.get(name)) for name in names])
    except Exception:
        _libraries.note(
            "the shapes of some inputs of ONNX Runtime could not be read, so those "
            "runs share their figures"
        )
        return _native.pack_shapes([])
