"""Starting and stopping a recording, and reading its figures."""

from __future__ import annotations

import operator
import os
import sys
from typing import Any

from ringtrace import _libraries, _native


class Error(RuntimeError):
    """An option was refused, or a file could not be written or read."""


def _dropped(outcome: tuple[bool, str, int]) -> int:
    ok, message, dropped = outcome
    if not ok:
        raise Error(message)
    return dropped


def report_held_runs() -> None:
    """ONNX Runtime's first runs are recorded only when its profile is ended."""
    onnxruntime = sys.modules.get("ringtrace._onnxruntime")
    if onnxruntime is not None:
        onnxruntime.flush()


def _spelled(name: str, value: Any) -> bytes:
    """An option's value as the environment would have it."""
    if isinstance(value, (list, tuple)):
        return b",".join(_spelled(name, item) for item in value)
    if isinstance(value, (str, bytes, os.PathLike)):
        text = os.fsencode(value)
        if b"\0" in text:
            raise ValueError(f"{name} has a null character")
        return text
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a str, a path, an int or a list: {value!r}")
    return b"%d" % operator.index(value)


def start(**options: object) -> None:
    """Starts a recording, as in start(output="trace", formats=["capture", "html"]).

    Each option is named after its variable: RINGTRACE_RING_KB is ring_kb. One that is
    left out or None takes the variable's value. A bad option starts nothing. If only
    some outputs can be written, this raises Error and the others go on.
    """
    words = []
    for name, value in options.items():
        if name not in _native.OPTIONS:
            known = ", ".join(sorted(_native.OPTIONS))
            raise TypeError(f"there is no option {name!r}; there are {known}")
        if value is not None:
            words += [f"RINGTRACE_{name.upper()}".encode(), _spelled(name, value)]
    _dropped(_native.start(*words))


def flush() -> int:
    """Waits until all is in the files. Returns how many events were dropped so far."""
    report_held_runs()
    return _dropped(_native.flush())


def stop() -> int:
    """Ends the recording, as exit does. Returns how many events were dropped."""
    report_held_runs()
    return _dropped(_native.stop())


def dump() -> None:
    """Makes the format "flight" write the events that it holds."""
    _dropped(_native.dump())


def snapshot() -> list[dict[str, Any]]:
    """The statistics so far: a row for each subgraph, op and scope.

    What is unknown, or does not apply to a row's `kind`, is None.
    """
    rows: list[dict[str, Any]] = []
    report_held_runs()
    _dropped(_native.snapshot(rows))
    for row in rows:
        for key, value in row.items():
            if not value and key != "name" and not key.endswith(("count", "_us")):
                row[key] = None
    return rows


def report(*paths: str | os.PathLike[str], table: str = "ops") -> list[dict[str, Any]]:
    """One table of `ringtrace report --format json` on these files.

    The command's warnings, as of dropped events, become Python's.
    """
    import json
    import subprocess
    import warnings

    if not paths:
        raise TypeError("report() needs a file; snapshot() reads the live recording")
    done = subprocess.run(
        [_libraries.command_path(), "report", "--format", "json", "--", *paths],
        capture_output=True,
        check=False,
    )
    said = done.stderr.decode(errors="backslashreplace").strip()
    if done.returncode != 0:
        raise Error(said or f"the command ended with status {done.returncode}")
    if said:
        warnings.warn(said, RuntimeWarning, stacklevel=2)
    tables: dict[str, list[dict[str, Any]]] = {
        name: rows
        for name, rows in json.loads(done.stdout).items()
        if isinstance(rows, list)
    }
    # The command lists the scopes as ops if there are no others.
    if not tables["scopes"] and all(row["session"] is None for row in tables["ops"]):
        tables["scopes"], tables["ops"] = tables["ops"], []
    if table not in tables:
        raise ValueError(f"there is no table {table!r}; there are {', '.join(tables)}")
    return tables[table]
