"""Attaches to interpreters of TensorFlow Lite and LiteRT.

Each has a native wrapper, whose Invoke serves invoke() and the signature runners
alike. The recording is done in tools/attach/tflite.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from ringtrace import _libraries, _native

MODULES: tuple[str, ...] = (
    "tensorflow.lite.python.interpreter",
    "tflite_runtime.interpreter",
    "ai_edge_litert.interpreter",
)

# The first and last versions that tools/attach/tflite/abi.h is true of.
_VERSIONS = {
    "tensorflow": ((2, 14), (2, 21)),
    "tflite_runtime": ((2, 14), (2, 21)),
    "ai_edge_litert": ((1, 0), (2, 1)),
}

_LATE = (
    "ringtrace.attach came after allocate_tensors() or a delegate; call it right after "
    "making the interpreter, or use `ringtrace record`"
)

# By the id of a wrapper, since an interpreter refuses to run while anything else
# refers to that. None if it is recorded without us.
_models: dict[int, int | None] = {}
# By that id too, for runs that are only timed: the inputs of each subgraph.
_inputs: dict[int, dict[int, list[int]]] = {}
_watched: set[type] = set()


class _Calls:
    """Those of python_calls.cc. They keep Python's lock, which is slow to get back."""

    def __init__(self, library: Any) -> None:
        import ctypes

        def bind(name: str, result: Any, *parameters: Any) -> Any:
            prototype = ctypes.PYFUNCTYPE(result, *parameters)
            return prototype((f"ringtrace_tflite_{name}", library))

        pointer, text, number = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
        self.open = bind("open", pointer, pointer, text)
        self.close = bind("close", None, pointer)
        self.delegate = bind("delegate", pointer, pointer)
        self.name = bind("name", None, pointer, text)
        self.name_after_file = bind("name_after_file", number, pointer, pointer)
        self.enter = bind("enter", number, pointer)
        self.time = bind("time", None, number, text)
        self.leave = bind("leave", None)


@functools.cache
def _calls() -> _Calls | None:
    library = _libraries.attach_library()
    return None if library is None else _Calls(library)


def _unknown_version(module: str) -> str | None:
    package = module.partition(".")[0]
    version = str(getattr(sys.modules.get(package), "__version__", "unknown"))
    first, last = _VERSIONS[package]
    with contextlib.suppress(ValueError):
        if first <= tuple(int(part) for part in version.split(".")[:2]) <= last:
            return None
    known = f"{first[0]}.{first[1]} to {last[0]}.{last[1]}"
    return f"the version of {package} is {version}, and not one of {known}"


def _inputs_of(wrapper: Any) -> dict[int, list[int]]:
    found = {}
    for key, signature in wrapper.GetSignatureDefs().items():
        subgraph = wrapper.GetSubgraphIndexFromSignature(key)
        found[subgraph] = sorted(signature["inputs"].values())
    return {**found, 0: wrapper.InputIndices().tolist()}


def _packed_shapes(wrapper: Any, subgraph: int) -> bytes:
    try:
        if id(wrapper) not in _inputs:
            _inputs[id(wrapper)] = _inputs_of(wrapper)
        inputs = _inputs[id(wrapper)].get(subgraph, ())
        sizes = (wrapper.TensorSize(index, subgraph) for index in inputs)
        return _native.pack_shapes([tuple(size.tolist()) for size in sizes])
    except Exception:
        _libraries.note(
            "the shapes of TensorFlow Lite's inputs could not be read, so runs of all "
            "shapes share their figures"
        )
        return _native.pack_shapes([])


def _watch_invoke(kind: Any, calls: _Calls) -> None:
    if kind in _watched:
        return
    _watched.add(kind)
    real, enter, leave, find = kind.Invoke, calls.enter, calls.leave, _models.get

    def invoke(wrapper: object, *args: Any, **kwargs: Any) -> Any:
        model = find(id(wrapper))
        subgraph = args[0] if args else kwargs.get("subgraph_index", 0)
        if model is None or not isinstance(subgraph, int):
            return real(wrapper, *args, **kwargs)
        try:
            if not enter(model):
                calls.time(subgraph, _packed_shapes(wrapper, subgraph))
            return real(wrapper, *args, **kwargs)
        finally:
            leave()

    kind.Invoke = invoke


def _open(wrapper: Any, calls: _Calls, why_no_ops: str | None) -> int | None:
    key = id(wrapper)
    native = wrapper.interpreter() if hasattr(wrapper, "interpreter") else None
    model: int | None = calls.open(native, why_no_ops and why_no_ops.encode())

    def close() -> None:
        _models.pop(key, None)
        _inputs.pop(key, None)
        if model is not None:
            calls.close(model)

    # The native interpreter is gone by then. At exit, it might still be running.
    closer: Any = weakref.finalize(wrapper, close)
    closer.atexit = False
    _models[key] = model
    if model is not None:
        _watch_invoke(type(wrapper), calls)
        if delegate := calls.delegate(model):
            wrapper.ModifyGraphWithDelegate(delegate)
    return model


def _addresses(wrapper: Any, tensors: Iterator[tuple[int, ...]]) -> Iterator[int]:
    """Of those that have memory. Each is an index, with or without a subgraph."""
    for tensor in tensors:
        with contextlib.suppress(ValueError):
            yield wrapper.tensor(wrapper, *tensor).ctypes.data


def _is_fresh(wrapper: Any) -> bool:
    """Otherwise one more delegate would make the runtime move or clear tensors."""
    if any(wrapper.NodeName(node) == "DELEGATE" for node in range(wrapper.NumNodes())):
        return False
    ends = list(wrapper.InputIndices()) or list(wrapper.OutputIndices())
    tensors = [(int(index), 0) for index in ends]
    for key, signature in wrapper.GetSignatureDefs().items():
        subgraph = wrapper.GetSubgraphIndexFromSignature(key)
        ends = (signature["inputs"] or signature["outputs"]).values()
        tensors += [(index, subgraph) for index in ends]
    return next(_addresses(wrapper, iter(tensors)), None) is None


def _name_after_file(wrapper: Any, calls: _Calls, model: int) -> None:
    """An interpreter forgets its path, but its weights lie in the mapped file."""
    inputs = (
        (int(index),)
        for node in range(wrapper.NumNodes())
        for index in wrapper.NodeInputs(node)
        if index >= 0
    )
    for address in itertools.islice(_addresses(wrapper, inputs), 32):
        if calls.name_after_file(model, address):
            return


@contextlib.contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _libraries.note(f"a TensorFlow Lite interpreter was not profiled: {error!r}")


def _attaching(
    create: Callable[..., Any], module: str, from_file: bool
) -> Callable[..., Any]:
    def create_and_attach(*args: Any, **kwargs: Any) -> Any:
        wrapper = create(*args, **kwargs)
        with _guarded():
            calls = _calls()
            if wrapper and calls is not None:
                model = _open(wrapper, calls, _unknown_version(module))
                if model is not None and from_file:
                    file = os.path.basename(os.fsencode(args[0]))
                    calls.name(model, os.path.splitext(file)[0])
        return wrapper

    return create_and_attach


def patch(module: ModuleType) -> None:
    """Attaches as a wrapper is made, which is before the program's own delegates."""
    native = module._interpreter_wrapper
    for source in ("File", "Buffer"):
        name = f"CreateWrapperFrom{source}"
        create = getattr(native, name)
        setattr(native, name, _attaching(create, module.__name__, source == "File"))


def attach(model: object, name: str | None) -> bool:
    for module in MODULES:
        kind = getattr(sys.modules.get(module), "Interpreter", None)
        if isinstance(kind, type) and isinstance(model, kind):
            with _guarded():
                _attach(vars(model)["_interpreter"], module, name)
            return True
    return False


def _attach(wrapper: Any, module: str, name: str | None) -> None:
    calls = _calls()
    if calls is None:
        return
    is_new = id(wrapper) not in _models
    if is_new:
        why = _unknown_version(module) or (None if _is_fresh(wrapper) else _LATE)
        _open(wrapper, calls, why)
    model = _models[id(wrapper)]
    if model is None:
        return
    if name is not None:
        calls.name(model, name.encode(errors="replace"))
    elif is_new:
        _name_after_file(wrapper, calls, model)
