"""`python -m ringtrace`, and the `ringtrace` of a wheel: both become the command."""

import os
import signal
import sys

from ringtrace import _libraries


def _environment() -> dict[bytes, bytes]:
    """As it was given. In the C locale, Python has since set LC_CTYPE."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    except OSError:
        return dict(os.environb)
    return {name: value for name, _, value in entries if name}


def main() -> None:
    # Python ignores these, and a recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(
            _libraries.command_path(), ["ringtrace", *sys.argv[1:]], _environment()
        )
    except OSError as error:
        sys.exit(f"ringtrace: {error}")


if __name__ == "__main__":
    main()
