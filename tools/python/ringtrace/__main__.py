"""`python -m ringtrace`, and the `ringtrace` of a wheel: both become the command."""

import os
import signal
import sys

from ringtrace import _libraries


def main() -> None:
    # Python ignores these, and a recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(_libraries.command_path(), ["ringtrace", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"ringtrace: {error}")


if __name__ == "__main__":
    main()
