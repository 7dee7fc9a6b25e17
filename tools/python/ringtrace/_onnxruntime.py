"""Attaches to ONNX Runtime's InferenceSession.

Its module has the runtime linked in, so its Python methods are wrapped. The rest is
in tools/attach/onnxruntime, where model.h explains the window and the sweeper. No
release lets Python profile a single run, so ops always come from the window.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import gc
import os
import sys
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ringtrace import _libraries
from ringtrace._onnxruntime_inputs import BINDS, FEEDS, Feed, binding, packed

MODULES: tuple[str, ...] = ("onnxruntime",)

# Model::Kind and Model::Chore.
_SYNC, _ASYNC = 0, 1
_END_PROFILE, _SWEEP = 1, 2

_NOT_LOADED = (
    "an ONNX Runtime session gets runs but no ops: it did not load with its profiler on"
)


class _Library:
    """The functions of tools/attach/onnxruntime/python.cc."""

    def __init__(self, library: Any) -> None:
        import ctypes

        pointer, text, number = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int

        def bind(name: str, *types: Any, waits: bool = False) -> Any:
            # To give up the interpreter's lock can cost a thread 5 ms.
            kind = ctypes.CFUNCTYPE if waits else ctypes.PYFUNCTYPE
            return kind(*types)((f"ringtrace_attach_onnx_{name}", library))

        self.new_call = ctypes.c_int64 * 8
        self.wants_ops = bind("wants_ops", number, text)
        self.file_create = bind("file_create", pointer)
        self.file_prefix = bind("file_prefix", text, pointer)
        self.file_destroy = bind("file_destroy", None, pointer)
        self.create = bind("create", pointer, text, pointer, ctypes.c_uint64)
        self.destroy = bind("destroy", None, pointer)
        begin = ("begin", None, pointer, pointer, number, text)
        self.begin = bind(*begin)
        self.begin_or_wait = bind(*begin, waits=True)
        self.end = bind("end", number, pointer, pointer, number)
        self.seal_window = bind("seal_window", number, pointer, waits=True)
        self.reserve_profile = bind("reserve_profile", None, pointer, waits=True)
        self.report_window = bind("report_window", None, pointer, waits=True)
        size = ctypes.c_size_t()
        address = bind("sweeper", pointer, pointer)(ctypes.byref(size))
        self.sweeper = ctypes.string_at(address, size.value)


class _Attached:
    """What we keep in an InferenceSession, as `_ringtrace`."""

    def __init__(self, hooks: _Hooks, inner: Any, name: str, file: int | None) -> None:
        self.hooks = hooks
        self.library = library = hooks.library
        self.inner = inner  # The session of the runtime's extension.
        self.name = name
        self.had_window = file is not None
        self.begin = library.begin if file is None else library.begin_or_wait
        start_ns = inner.get_profiling_start_time_ns
        text = name.encode(errors="backslashreplace")
        self.model = library.create(text, file, start_ns)
        if self.model is None and self.had_window:
            inner.end_profiling()
        self.inputs = [each.name for each in inner.inputs_meta]

    def __del__(self) -> None:
        if getattr(self, "model", None) is not None:
            self.flush()
            self.library.destroy(self.model)
            self.model = None

    def flush(self) -> None:
        if self.model is not None and self.library.seal_window(self.model):
            self.do(_END_PROFILE)

    def do(self, chore: int) -> None:
        if chore == _SWEEP:
            self.hooks.sweep()
            return
        try:
            self.library.reserve_profile(self.model)
            self.inner.end_profiling()
        finally:
            self.library.report_window(self.model)
            self.begin = self.library.begin


class _Hooks:
    """Wraps the methods of the runtime's classes, for the sessions that we mark."""

    def __init__(self, runtime: Any, library: _Library) -> None:
        self.runtime = runtime
        self.extension = runtime.capi._pybind_state
        self.library = library
        self.attaches_all = False
        self.with_custom_ops: weakref.WeakSet[Any] = weakref.WeakSet()
        self.windows: weakref.WeakSet[_Attached] = weakref.WeakSet()
        self.create = runtime.InferenceSession._create_inference_session

        def wrap(owner: type, name: str, wrapper: Any, *more: object) -> None:
            real = getattr(owner, name, None)
            if real is not None:
                setattr(owner, name, functools.wraps(real)(wrapper(real, *more)))

        session = runtime.InferenceSession
        wrap(session, "_create_inference_session", self._creating)
        for name, feed in FEEDS.items():
            wrap(session, name, self._running, feed)
        for name, read in BINDS.items():
            wrap(runtime.IOBinding, name, binding, read)
        wrap(session, "run_async", self._running_async)
        wrap(session, "end_profiling", self._without_profiler, "")
        wrap(session, "get_profiling_start_time_ns", self._without_profiler, 0)
        wrap(runtime.SessionOptions, "register_custom_ops_library", self._marking)
        atexit.register(flush)

    def attach(self, model: Any, name: str | None) -> None:
        if getattr(model, "_ringtrace", None) is not None:
            return
        options = model._sess.session_options  # A copy.
        file = None
        if self._wants_ops(model, options):
            # The profiler can only be turned on for a new session.
            if any(type(one) is self.runtime.IOBinding for one in gc.get_objects()):
                _libraries.note(
                    "an ONNX Runtime session gets runs but no ops: attach to it "
                    "before making any IOBinding"
                )
            else:
                known = model.get_provider_options()
                providers = model.get_providers()
                settings = [known.get(provider, {}) for provider in providers]
                file = self._create_profiled(model, options, providers, settings)
                if file is None:
                    _libraries.note(_NOT_LOADED)
        self._mark(model, name, file)

    def sweep(self) -> None:
        file = self.library.file_create()
        if file is None:
            return
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = 2
        options.log_severity_level = 4
        try:
            with contextlib.suppress(Exception):
                self._turn_on(options, file)
                inner = self._load_sweeper(options)
                inner.initialize_session(["CPUExecutionProvider"], [{}], set())
                inner.run(["y"], {}, None)
                inner.end_profiling()
        finally:
            self.library.file_destroy(file)

    def _load_sweeper(self, options: Any) -> Any:
        sweeper = self.library.sweeper
        return self.extension.InferenceSession(options, sweeper, False, False)

    def _turn_on(self, options: Any, file: int) -> None:
        options.enable_profiling = True
        options.profile_file_prefix = self.library.file_prefix(file)

    def _wants_ops(self, model: Any, options: Any) -> bool:
        if model._read_config_from_model or (options and options.enable_profiling):
            _libraries.note(
                "an ONNX Runtime session that has its own profiler on, or takes its "
                "options from its model, gets runs but no ops"
            )
            return False
        if not self.library.wants_ops(self.runtime.__version__.encode()):
            return False
        # A copy of the options would lack these.
        given = model._sess_options_initial
        if given in self.with_custom_ops or getattr(given, "has_providers", bool)():
            _libraries.note(
                "an ONNX Runtime session with custom ops or providers in its "
                "SessionOptions gets runs but no ops"
            )
            return False
        return True

    def _create_profiled(
        self, model: Any, copy: Any, *args: Any, **kwargs: Any
    ) -> int | None:
        """Gives `model` a session with the profiler on, and returns its file."""
        # The profiler complains in the program's log if no model gets loaded.
        if model._model_path and not os.access(model._model_path, os.R_OK):
            return None
        file: int | None = self.library.file_create()
        if file is None:
            return None
        before, prefix = model._sess_options, copy.profile_file_prefix
        try:
            self._turn_on(copy, file)
            model._sess_options = copy
            self.create(model, *args, **kwargs)
        except BaseException as error:
            model._sess_options = before
            self.library.file_destroy(file)
            if not isinstance(error, Exception):
                raise
            return None
        # This is another copy, which the program may read or use again.
        model._sess_options.enable_profiling = False
        model._sess_options.profile_file_prefix = prefix
        return file

    def _mark(self, model: Any, name: str | None, file: int | None) -> None:
        if name is None:
            path = os.fsdecode(model._model_path or "")
            name = os.path.splitext(os.path.basename(path))[0] or "onnxruntime"
        attached = _Attached(self, model._sess, name, file)
        if attached.model is not None:
            model._ringtrace = attached
        if file is not None:
            self.windows.add(attached)

    def _creating(self, real: Callable[..., Any]) -> Callable[..., Any]:
        """Is also called when a session changes its providers."""

        def create(model: Any, *args: Any, **kwargs: Any) -> None:
            name = getattr(model.__dict__.pop("_ringtrace", None), "name", None)
            if name is None and not self.attaches_all:
                real(model, *args, **kwargs)
                return
            file, wanted = None, False
            with contextlib.suppress(Exception):
                options = model._sess_options
                wanted = self._wants_ops(model, options)
                if wanted:
                    # Only a session can copy options, and this one loads at once.
                    copy = (
                        self.runtime.SessionOptions()
                        if options is None
                        else self._load_sweeper(options).session_options
                    )
                    file = self._create_profiled(model, copy, *args, **kwargs)
            if file is None:
                real(model, *args, **kwargs)
                if wanted:
                    _libraries.note(_NOT_LOADED)
            try:
                self._mark(model, name, file)
            except Exception as error:
                _libraries.note(f"an ONNX Runtime session was not profiled: {error!r}")

        return create

    def _running(self, real: Callable[..., Any], feed: Feed) -> Callable[..., Any]:
        new_call, end = self.library.new_call, self.library.end

        def run(model: Any, /, *args: Any, **kwargs: Any) -> Any:
            attached = model.__dict__.get("_ringtrace")
            if attached is None:
                return real(model, *args, **kwargs)
            inputs = packed(attached.inputs, feed, args, kwargs)
            call = new_call()
            succeeded = False
            try:
                # A signal's handler may raise as this returns.
                attached.begin(attached.model, call, _SYNC, inputs)
                result = real(model, *args, **kwargs)
                succeeded = True
                return result
            finally:
                chore = end(attached.model, call, succeeded)
                if chore:
                    attached.do(chore)

        return run

    def _running_async(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def run_async(
            model: Any,
            output_names: Any,
            input_feed: Any,
            callback: Any,
            *args: Any,
            **kwargs: Any,
        ) -> Any:
            # Emptied before the callback, or a thread of the session's own pool
            # could be the last to hold it, and would then have to join itself.
            pending = [model.__dict__.get("_ringtrace")]
            if pending[0] is None:
                return real(model, output_names, input_feed, callback, *args, **kwargs)
            inputs = packed(pending[0].inputs, lambda: input_feed, (), {})
            call = self.library.new_call()

            def finish(succeeded: bool) -> None:
                if pending:
                    attached = pending.pop()
                    chore = self.library.end(attached.model, call, succeeded)
                    if chore:
                        attached.do(chore)

            def done(results: Any, user_data: Any, error: str) -> Any:
                finish(not error)
                return callback(results, user_data, error)

            try:
                pending[0].begin(pending[0].model, call, _ASYNC, inputs)
            except BaseException:
                finish(False)
                raise
            try:
                return real(model, output_names, input_feed, done, *args, **kwargs)
            except Exception:
                finish(False)
                raise

        return run_async

    @staticmethod
    def _without_profiler(real: Callable[..., Any], answer: Any) -> Callable[..., Any]:
        def ask(model: Any) -> Any:
            attached = model.__dict__.get("_ringtrace")
            return answer if attached and attached.had_window else real(model)

        return ask

    def _marking(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def register(options: Any, *args: Any, **kwargs: Any) -> Any:
            self.with_custom_ops.add(options)
            return real(options, *args, **kwargs)

        return register


_hooks: _Hooks | None = None


def _hooks_for(runtime: ModuleType) -> _Hooks | None:
    global _hooks
    if _hooks is None:
        library = _libraries.attach_library()
        if library is not None:
            _hooks = _Hooks(runtime, _Library(library))
    return _hooks


def patch(module: ModuleType) -> None:
    hooks = _hooks_for(module)
    if hooks is not None:
        hooks.attaches_all = True


def attach(model: object, name: str | None) -> bool:
    runtime = sys.modules.get("onnxruntime")
    if runtime is None or not isinstance(model, runtime.InferenceSession):
        return False
    hooks = _hooks_for(runtime)
    if hooks is not None:
        hooks.attach(model, name)
    return True


def flush() -> None:
    """Ends all windows, and so records their runs. Call it before a recording ends."""
    for attached in list(_hooks.windows) if _hooks is not None else ():
        attached.flush()
