"""Runs programs that do not mention ringtrace under `ringtrace record`.

RINGTRACE_COMMAND is the command to test, RINGTRACE_PROGRAMS the folder of the
programs in programs/, once built, and RINGTRACE_RUNTIMES what
tools/get_runtimes.sh prints.
"""

import dataclasses
import json
import os
import pathlib
import subprocess

import pytest


def _path(variable):
    return pathlib.Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def command():
    return _path("RINGTRACE_COMMAND")


@pytest.fixture(scope="session")
def programs():
    return _path("RINGTRACE_PROGRAMS")


@pytest.fixture(scope="session")
def runtimes():
    return _path("RINGTRACE_RUNTIMES")


@pytest.fixture(scope="session")
def models(runtimes):
    return runtimes / "models"


@pytest.fixture(scope="session")
def one_core():
    """Words before a program that put all its threads on one core."""
    return ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


@dataclasses.dataclass
class Recorded:
    status: int
    out: str
    err: str
    report: dict  # Of `report --format json` on all captures; empty without any.

    def rows(self, table, **equal):
        return [
            row
            for row in self.report[table]
            if all(row[key] == value for key, value in equal.items())
        ]

    def only(self, table, **equal):
        (row,) = self.rows(table, **equal)
        return row

    def check_classes(self, stopwatch_us):
        """Takes each outermost subgraph's name and the times of its runs."""
        for name, times in stopwatch_us.items():
            row = self.only("subgraphs", subgraph_name=name)
            assert row["count"] == len(times)
            assert 0.7 * min(times) < row["mean_us"]
            assert row["total_us"] < 1.01 * sum(times)
            for slow in self.rows("slow_runs", subgraph_name=name):
                assert slow["duration_us"] < 1.01 * times[slow["run"]]


@pytest.fixture
def run(tmp_path):
    """Runs a program in the test's folder, with more variables."""

    def call(*words, **variables):
        return subprocess.run(
            [str(word) for word in words],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )

    return call


@pytest.fixture
def report(run, command):
    def call(*files):
        done = run(command, "report", "--format", "json", *files)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return call


@pytest.fixture
def record(run, report, command, tmp_path):
    def call(*words, flags=(), status=0, **variables):
        for old in tmp_path.glob("trace.*"):
            old.unlink()
        done = run(
            command, "record", "--formats", "capture", *flags, "--", *words, **variables
        )
        assert done.returncode == status, done.stderr
        captures = sorted(tmp_path.glob("trace*.rtrace"))
        return Recorded(
            done.returncode,
            done.stdout,
            done.stderr,
            report(*captures) if captures else {},
        )

    return call
