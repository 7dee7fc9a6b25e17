"""PyTorch: the outermost call of a module is a run, and the calls in it are ops.

The hook is Module.__call__ itself. A registered forward hook would be pickled and
copied with its model, switch off the transformers' fast paths, make torch.compile
warn, and cost microseconds a module in every run, detailed or not.
"""

from __future__ import annotations

import functools
import sys
import threading
import time
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ringtrace import _libraries, _native
from ringtrace._torch_model import Call, Graph, Model, tensors_among, tensors_in

MODULES: tuple[str, ...] = ("torch",)

_MOST_WAITING_CALLS = 1024

_Forward = Callable[..., Any]


class _Thread(threading.local):
    # Whether it is in a call of which nothing more is recorded.
    quiet = False
    detailed: _DetailedRun | None = None


_thread = _Thread()


def _failed(error: Exception) -> None:
    _libraries.note(f"some PyTorch modules were not profiled: {error!r}")


class _DetailedRun:
    """Times calls, and describes them later, so that this is in no op's time."""

    def __init__(self, root: Any, graph: Graph, run: _native.PacedRun) -> None:
        self._root = root
        self._graph = graph
        self._run = run
        self._waiting: list[Call] = []
        self._has_ops = False

    def whole(self, forward: _Forward, args: Any, kwargs: Any) -> Any:
        try:
            _thread.detailed = self
            return self.call(forward, self._root, args, kwargs)
        finally:
            _thread.detailed = None
            self._report()

    def call(self, forward: _Forward, module: Any, args: Any, kwargs: Any) -> Any:
        inputs = tensors_among(args, kwargs)
        result = None
        begin = time.monotonic_ns()
        try:
            result = forward(module, *args, **kwargs)
            return result
        finally:
            end = time.monotonic_ns()
            # The run stands for the root, unless it would then have no op at all.
            if module is not self._root or not self._has_ops:
                self._has_ops = True
                self._waiting.append((module, inputs, tensors_in(result), begin, end))
                if len(self._waiting) == _MOST_WAITING_CALLS:
                    self._report()

    def _report(self) -> None:
        calls, self._waiting = self._waiting, []
        try:
            self._graph.report(self._root, calls, self._run)
        except Exception as error:
            _failed(error)


class _Hook:
    def __init__(self, torch: Any) -> None:
        self.takes_any_module = False
        self._models: dict[int, Model] = {}  # By the module's id.
        self._sequential = torch.nn.Sequential
        self._is_exporting = torch.compiler.is_compiling
        self._jit_trace = torch._C._get_tracing_state
        self._compilation = torch._guards.CompileContext.try_get
        torch.nn.Module.__call__ = self._new_call(torch)

    def attach(self, module: Any, name: str | None) -> Model:
        key = id(module)
        model = self._models.get(key)
        if model is None:
            # The session ends with the module, which must not hold it or be held.
            forget = functools.partial(self._models.pop, key)
            model = Model(module, name, weakref.ref(module, forget))
            return self._models.setdefault(key, model)
        if name is not None:
            model.rename(name)
        return model

    def _new_call(self, torch: Any) -> _Forward:
        real = torch.nn.Module.__call__
        is_traced = torch.compiler.is_dynamo_compiling
        frames = torch._C._dynamo.eval_frame
        swap_compiler = frames.set_eval_frame
        watch = self._watch
        # PyTorch's own only chooses between these two. To do that in its place spares
        # a frame, which is most of what an undetailed run would pay.
        only_chooses = getattr(getattr(real, "__code__", None), "co_names", None) == (
            "_compiled_call_impl",
            "_call_impl",
        )

        def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            if not (is_traced() or _thread.quiet):
                # Between the graphs of torch.compile, it would compile our functions.
                compiler = swap_compiler(None)
                if compiler is None:
                    return watch(real, self, args, kwargs)
                swap_compiler(compiler)
            if only_chooses and self._compiled_call_impl is None:
                return self._call_impl(*args, **kwargs)
            return real(self, *args, **kwargs)

        # Like the real one, it must not be where a compilation starts: all models
        # would then share one limit on recompiling.
        if hasattr(frames, "skip_code"):
            frames.skip_code(call.__code__)
        else:
            action = frames._FrameAction
            skip = frames._FrameExecStrategy(action.SKIP, action.DEFAULT)
            frames.set_code_exec_strategy(call.__code__, skip)
        return functools.wraps(real)(call)

    def _watch(self, forward: _Forward, module: Any, args: Any, kwargs: Any) -> Any:
        detailed = _thread.detailed
        if detailed is not None:
            # A Sequential does no work of its own.
            if type(module) is self._sequential or self._is_pretending():
                return forward(module, *args, **kwargs)
            return detailed.call(forward, module, args, kwargs)
        model = self._models.get(id(module))
        if model is None and not self.takes_any_module:
            return forward(module, *args, **kwargs)
        graph = self._graph_for(model, module, args, kwargs)
        run = None
        try:
            if graph is not None:
                run = graph.paced.begin()
                if run.is_detailed():
                    return _DetailedRun(module, graph, run).whole(forward, args, kwargs)
            _thread.quiet = True
            return forward(module, *args, **kwargs)
        finally:
            _thread.quiet = False
            if run is not None:
                run.end()

    def _is_pretending(self) -> bool:
        """Whether a tracer or a compiler makes the call, to see what it would do."""
        return bool(self._jit_trace() or self._is_exporting() or self._compilation())

    def _graph_for(
        self, model: Model | None, module: Any, args: Any, kwargs: Any
    ) -> Graph | None:
        """None if this call is not to be recorded."""
        if not _native.is_recording() or self._is_pretending():
            return None
        if _native.is_in_run():
            _libraries.note(
                "a model that ran inside one of the program's own runs was left to the "
                "program's instrumentation"
            )
            return None
        try:
            return (model or self.attach(module, None)).graph_for(args, kwargs)
        except Exception as error:
            _failed(error)
            return None


_hook: _Hook | None = None
_installing = threading.Lock()


def _installed(torch: ModuleType) -> _Hook | None:
    global _hook
    # The library is asked only whether this process may have hooks.
    if _hook is None and _libraries.attach_library() is not None:
        try:
            with _installing:
                _hook = _hook or _Hook(torch)
        except (AttributeError, TypeError):
            _libraries.note(
                f"PyTorch {getattr(torch, '__version__', '')} was not profiled, since "
                "it is older than 2.3, or its insides have changed"
            )
    return _hook


def patch(module: ModuleType) -> None:
    hook = _installed(module)
    if hook is not None:
        hook.takes_any_module = True


def attach(model: object, name: str | None) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(model, torch.nn.Module):
        return False
    hook = _installed(torch)
    if hook is not None:
        hook.attach(model, name)
    return True
