"""Finds the files that came with the package, and tells the user what failed."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from ringtrace import _native

if TYPE_CHECKING:
    import ctypes

_MOST_NOTES = 64
_said: set[str] = set()

# A wheel has the installed tree inside the package. Elsewhere it is the reverse.
_PACKAGE = os.path.dirname(os.path.realpath(__file__))
_LIBRARIES = os.path.join(_PACKAGE, "lib", "ringtrace")
if not os.path.isdir(_LIBRARIES):
    _LIBRARIES = os.path.dirname(os.path.dirname(_PACKAGE))


def note(text: str) -> None:
    """Tells the user, once in a process for each text."""
    if text not in _said and len(_said) < _MOST_NOTES:
        _said.add(text)
        _native.write_note(text.replace("\n", " "))


def command_path() -> str:
    """Where the command is installed, or else where it was built."""
    for folder in (_native.ATTACH_TO_BIN, "../cli"):
        path = os.path.normpath(os.path.join(_LIBRARIES, folder, "ringtrace"))
        if os.path.isfile(path):
            return path
    raise FileNotFoundError(f"{_PACKAGE} was built without the ringtrace command")


def attach_library_path() -> str:
    return os.path.join(_LIBRARIES, "libringtrace_attach.so")


@functools.cache
def attach_library() -> ctypes.CDLL | None:
    """The runtimes' hooks, or None, after a note, if they may not be used.

    The loader gives them the libringtrace that the extension already has.
    """
    try:
        import ctypes

        library = ctypes.CDLL(attach_library_path())
    except (ImportError, OSError) as error:
        note(f"a runtime was not profiled: {error}")
        return None
    return library if library.ringtrace_attach_is_wanted() else None
