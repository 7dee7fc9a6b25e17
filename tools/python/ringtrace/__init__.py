"""An in-process profiler for neural-network inference.

    ringtrace.start(output="trace")
    ringtrace.attach(model)
    with ringtrace.scope("frame"):
        model(image)
    print(pandas.DataFrame(ringtrace.snapshot()))

Python and C++ in one process share one recording. Any thread may make any call.
"""

from ringtrace import _native, _processes
from ringtrace._control import Error, dump, flush, report, snapshot, start, stop
from ringtrace._native import (
    Op,
    Run,
    Scope,
    counter,
    instant,
    is_recording,
    pause,
    resume,
    scope,
)
from ringtrace._runtimes import attach
from ringtrace._session import Session, Subgraph

__all__ = [
    "Error",
    "Op",
    "Run",
    "Scope",
    "Session",
    "Subgraph",
    "attach",
    "counter",
    "dump",
    "flush",
    "instant",
    "is_recording",
    "pause",
    "report",
    "resume",
    "scope",
    "snapshot",
    "start",
    "stop",
]
__version__ = _native.VERSION

_processes.stop_before_exit()
