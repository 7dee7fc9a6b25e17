"""Attaching to the models of each runtime that we know."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Container
from types import ModuleType
from typing import TypeVar

from ringtrace import _libraries

_Model = TypeVar("_Model")

_patched: set[str] = set()


def _runtimes() -> list[ModuleType]:
    """Each has MODULES, patch(module) and attach(model, name)."""
    names = ("_onnxruntime", "_tflite", "_torch")
    return [importlib.import_module(f"ringtrace.{name}") for name in names]


def attach(model: _Model, name: str | None = None) -> _Model:
    """Records the runs and ops of `model` from now on, and returns it.

    It is an onnxruntime.InferenceSession, a TFLite Interpreter or a torch.nn.Module.
    `name` is that of its session; by default, its file's or its class's.
    """
    if name is not None and not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name)}")
    if not any(runtime.attach(model, name) for runtime in _runtimes()):
        raise TypeError(
            f"cannot attach to {type(model)}: it is not an "
            "onnxruntime.InferenceSession, a TFLite Interpreter or a torch.nn.Module"
        )
    return model


def patch_imported(unfinished: Container[str]) -> list[str]:
    """For `record`: patches the runtimes' modules, and names those yet to come.

    `unfinished` has the modules that are still being imported.
    """
    awaited = []
    for runtime in _runtimes():
        for name in runtime.MODULES:
            module = sys.modules.get(name)
            if module is None or name in unfinished:
                awaited.append(name)
            elif name not in _patched:
                _patched.add(name)
                try:
                    runtime.patch(module)
                except Exception as error:
                    _libraries.note(f"{name} was not profiled: {error!r}")
    return awaited
