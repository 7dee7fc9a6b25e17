"""What `with ringtrace.scope("frame"):` costs, beside a context manager that is empty.

    python bench/python_scope.py

Without a wheel, put PREFIX/lib/ringtrace/python on PYTHONPATH.
"""

import contextlib
import statistics
import sys
import tempfile
import timeit

import ringtrace

BURSTS = 50
CALLS = 10_000  # A burst fits in the ring, which is drained before the next.

SHARED = ringtrace.scope("frame")


@ringtrace.scope("frame")
def decorated() -> None:
    pass


CASES = {
    "nullcontext": "with contextlib.nullcontext(): pass",
    "scope": 'with ringtrace.scope("frame"): pass',
    "scope, made once": "with shared: pass",
    "decorated call": "decorated()",
}


def measure() -> dict[str, list[float]]:
    """Nanoseconds a call in each burst. The cases take turns, to share any noise."""
    names = {
        "contextlib": contextlib,
        "decorated": decorated,
        "ringtrace": ringtrace,
        "shared": SHARED,
    }
    timers = {case: timeit.Timer(code, globals=names) for case, code in CASES.items()}
    times: dict[str, list[float]] = {case: [] for case in CASES}
    for _ in range(BURSTS):
        for case, timer in timers.items():
            times[case].append(timer.timeit(CALLS) / CALLS * 1e9)
            ringtrace.flush()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ringtrace.start(output=f"{folder}/trace", formats="markdown")
        times = measure()
        recorded = sum(row["count"] for row in ringtrace.snapshot())
        dropped = ringtrace.stop()
    expected = BURSTS * CALLS * (len(CASES) - 1)
    if dropped or recorded != expected:
        sys.exit(f"{recorded} of {expected} scopes were recorded: no figure would hold")
    print(f"Python {sys.version.split()[0]}, {recorded} scopes, none dropped")
    print(f"{'ns a call':<18}{'median':>8}{'least':>8}")
    for case, bursts in times.items():
        print(f"{case:<18}{statistics.median(bursts):8.0f}{min(bursts):8.0f}")


if __name__ == "__main__":
    main()
