"""Describes PyTorch's modules as sessions, subgraphs and ops."""

from __future__ import annotations

import math
import sys
import weakref
from itertools import islice
from typing import Any

from ringtrace import _libraries, _native
from ringtrace._session import Session, Subgraph

# As in known_ops.h: what changes from run to run must not grow the host without end.
_MOST_OPS = 32768
_MOST_SHAPES = 8
_MOST_TENSORS = 8

# Of each tensor: its shape, its dtype and its device.
Tensors = tuple[tuple[tuple[int, ...], Any, Any], ...]
# A module, its inputs, its outputs, and the nanoseconds of its begin and end.
Call = tuple[Any, Tensors, Tensors, int, int]


def tensors_in(value: Any) -> Tensors:
    """The first tensors in `value` and in the tuples, lists and dicts that it has.

    It leaves out subclasses of Tensor, since to ask them could run the program's code.
    """
    found: list[Any] = []
    try:
        _collect((value,), sys.modules["torch"].Tensor, found, depth=3)
    except Exception:
        return ()
    return tuple(found)


def _collect(values: Any, tensor: Any, found: list[Any], depth: int) -> None:
    for value in values:
        kind = type(value)
        if kind is tensor:
            if len(found) < _MOST_TENSORS and not value.is_nested:
                found.append((value.shape, value.dtype, value.device))
        elif depth == 0:
            continue
        elif kind is list or issubclass(kind, tuple):
            _collect(islice(value, _MOST_TENSORS), tensor, found, depth - 1)
        elif issubclass(kind, dict):
            _collect(
                islice(dict.values(value), _MOST_TENSORS), tensor, found, depth - 1
            )


def tensors_among(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Tensors:
    return tensors_in((*args, *kwargs.values()) if kwargs else args)


def _type_of(module: Any) -> str:
    """Its class, or that of the module which it was compiled or scripted from."""
    if type(module).__name__ == "OptimizedModule":
        module = getattr(module, "_orig_mod", module)
    if isinstance(module, sys.modules["torch"].jit.ScriptModule):
        return str(module.original_name)
    return type(module).__name__


def _data_type(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    for long, short in (("float", "f"), ("uint", "u"), ("int", "i")):
        name = name.replace(long, short)
    return name


def _flops(module: Any, inputs: Tensors, outputs: Tensors) -> int:
    """0 if unknown, as it is for a module with a forward of its own."""
    nn = sys.modules["torch"].nn
    if not isinstance(module, (nn.Linear, nn.modules.conv._ConvNd)):
        return 0
    if not inputs or not outputs or "forward" in vars(module):
        return 0
    forward = type(module).forward
    given, made = inputs[0][0], outputs[0][0]
    if forward is nn.Linear.forward:
        return 2 * math.prod(made) * given[-1] if given else 0
    if forward in (nn.Conv1d.forward, nn.Conv2d.forward, nn.Conv3d.forward):
        each, other = made, given
    elif forward in (
        nn.ConvTranspose1d.forward,
        nn.ConvTranspose2d.forward,
        nn.ConvTranspose3d.forward,
    ):
        each, other = given, made
    else:
        return 0
    # Each element on one side meets a kernel in every channel of its group.
    kernel = module.kernel_size
    channels = other[-len(kernel) - 1] // module.groups
    return int(2 * math.prod(each) * channels * math.prod(kernel))


class _Layers:
    """The qualified names of a model's modules, of which it holds none."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[weakref.ref[Any], str]] = {}

    def find(self, module: Any) -> str | None:
        known = self._known.get(id(module))
        return known[1] if known is not None and known[0]() is module else None

    def read(self, root: Any) -> None:
        modules = sys.modules["torch"].nn.Module.named_modules(root)
        self._known = {id(each): (weakref.ref(each), name) for name, each in modules}


class Graph:
    """The runs of one model in one class of input shapes."""

    def __init__(
        self,
        subgraph: Subgraph,
        classes: _native.RunClasses,
        is_exact: bool,
        layers: _Layers,
    ) -> None:
        self._subgraph = subgraph
        self._most_shapes = _MOST_SHAPES if is_exact else 1
        self._layers = layers
        # By layer and type: its index, and an op for each way that it was called.
        self._ops: dict[tuple[str, str], tuple[int, dict[object, _native.Op]]] = {}
        self.paced = classes.new_paced_graph(subgraph._handle)

    def report(self, root: Any, calls: list[Call], run: _native.PacedRun) -> None:
        if any(self._layers.find(call[0]) is None for call in calls):
            self._layers.read(root)
        # In the order of their begins, which the indices then follow.
        for module, inputs, outputs, begin, end in sorted(calls, key=lambda c: c[3]):
            run.add_op(self._op(module, inputs, outputs), begin, end)

    def _op(self, module: Any, inputs: Tensors, outputs: Tensors) -> _native.Op:
        layer, kind = self._layers.find(module) or "", _type_of(module)
        flops = _flops(module, inputs, outputs)
        if (layer, kind) not in self._ops and len(self._ops) >= _MOST_OPS:
            layer, kind, inputs, outputs, flops = "", "other", (), (), 0
        index, ops = self._ops.setdefault((layer, kind), (len(self._ops), {}))
        tensors = inputs or outputs
        if (inputs, outputs, flops) not in ops and len(ops) >= self._most_shapes:
            inputs, outputs, flops = (), (), 0
        key = (inputs, outputs, flops)
        if key not in ops:
            _, dtype, device = tensors[0] if tensors else ((), "", "cpu")
            backend = str(device).partition(":")[0]
            if backend not in ("cpu", "meta"):
                _libraries.note(
                    f"PyTorch's times on {backend} are those of launching the work, "
                    "and of waiting only where the program waits"
                )
            op = self._subgraph.add_op(
                kind,
                index=index,
                layer=layer,
                backend=backend,
                input_shapes=[tensor[0] for tensor in inputs],
                output_shapes=[tensor[0] for tensor in outputs],
                data_type=_data_type(dtype) if inputs or outputs else "",
                flops=flops,
            )
            ops.setdefault(key, op)
        return ops[key]


class Model:
    """A session. Runs whose inputs differ in shape are of different subgraphs."""

    def __init__(self, module: Any, name: str | None, watcher: object) -> None:
        self._watcher = watcher  # A weak reference calls back only while it lives.
        self._name = _type_of(module) if name is None else name
        self._tensor = sys.modules["torch"].Tensor
        self._layers = _Layers()
        self._session: Session | None = None
        self._classes = _native.new_run_classes()
        self._graphs: dict[str, Graph] = {}

    def rename(self, name: str) -> None:
        """Later runs are of a session of this name."""
        if name != self._name:
            self._name, self._session, self._graphs = name, None, {}
            self._classes = _native.new_run_classes()

    def graph_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Graph:
        # Every run comes here, and most have one tensor.
        only: Any = args[0] if len(args) == 1 and not kwargs else None
        if type(only) is self._tensor and not only.is_nested:
            shapes = [only.shape]
        else:
            shapes = [tensor[0] for tensor in tensors_among(args, kwargs)]
        classes, graphs = self._classes, self._graphs
        suffix, is_exact = classes.class_of(shapes)
        graph = graphs.get(suffix)
        if graph is None:
            # Threads that race here each make one, and all then use the first.
            session = self._session = self._session or Session(self._name)
            subgraph = session.add_subgraph("forward" + suffix)
            graph = Graph(subgraph, classes, is_exact, self._layers)
            graph = graphs.setdefault(suffix, graph)
        return graph
