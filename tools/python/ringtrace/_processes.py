"""Completes the files of a process that ends without the C library's exit()."""

import functools
import os
from typing import NoReturn

from ringtrace import _control, _native


def stop_before_exit() -> None:
    """Wraps os._exit, by which each forked worker of multiprocessing ends."""
    real = os._exit

    @functools.wraps(real)
    def _exit(status: int) -> NoReturn:
        try:
            _control.report_held_runs()
        finally:
            _native.stop_and_exit(real, status)

    _exit.__module__ = "os"  # Where pickle will find it.
    os._exit = _exit
