"""ringtrace.scope as a decorator. The extension imports this at the first use."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from ringtrace._native import scope

_Function = Callable[..., Any]


def _of_function(function: _Function, name: str) -> _Function:
    def timed(*args: Any, **kwargs: Any) -> Any:
        with scope(name):
            return function(*args, **kwargs)

    return timed


def _of_coroutine(function: _Function, name: str) -> _Function:
    async def timed(*args: Any, **kwargs: Any) -> Any:
        with scope(name):
            return await function(*args, **kwargs)

    return timed


# A generator gets a span for each step, since the time between steps is its consumer's.
# Both kinds pass on what is sent or thrown, and keep no item alive while they wait.


def _of_generator(function: _Function, name: str) -> _Function:
    def timed(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        inner = function(*args, **kwargs)
        step = inner.send
        passed: list[Any] = [None]
        while True:
            try:
                with scope(name):
                    passed.append(step(passed.pop()))
            except StopIteration as end:
                return end.value
            try:
                passed.append((yield passed.pop()))
                step = inner.send
            except GeneratorExit:
                inner.close()
                raise
            except BaseException as error:
                passed.append(error)
                step = inner.throw

    code = getattr(function, "__code__", None)
    if code is not None and code.co_flags & inspect.CO_ITERABLE_COROUTINE:
        return types.coroutine(timed)
    return timed


def _of_async_generator(function: _Function, name: str) -> _Function:
    async def timed(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*args, **kwargs)
        step = inner.asend
        passed: list[Any] = [None]
        while True:
            try:
                with scope(name):
                    passed.append(await step(passed.pop()))
            except StopAsyncIteration:
                return
            try:
                passed.append((yield passed.pop()))
                step = inner.asend
            except GeneratorExit:
                await inner.aclose()
                raise
            except BaseException as error:
                passed.append(error)
                step = inner.athrow

    return timed


def decorate(function: Any, name: str | None) -> Any:
    """A function of the same kind that is timed. `name` is None after a bare @scope."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(function.__func__, name))
    if name is None:
        name = getattr(function, "__qualname__", None)
        if name is None:
            raise TypeError(f"a name must be a str, not {type(function)}")
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"a scope decorates a function, not {function!r}")
    if inspect.iscoroutinefunction(function):
        wrap = _of_coroutine
    elif inspect.isgeneratorfunction(function):
        wrap = _of_generator
    elif inspect.isasyncgenfunction(function):
        wrap = _of_async_generator
    else:
        wrap = _of_function
    return functools.wraps(function)(wrap(function, name))
