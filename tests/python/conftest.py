"""Tests the package that `import ringtrace` finds, and its own command."""

import os
import pathlib
import subprocess
import sys
import textwrap

import pytest

import ringtrace


class Recording:
    def __init__(self, prefix):
        self.prefix = prefix

    def rows(self, kind, **equal):
        return [
            row
            for row in ringtrace.snapshot()
            if row["kind"] == kind and all(row[k] == v for k, v in equal.items())
        ]

    def only(self, kind, **equal):
        (row,) = self.rows(kind, **equal)
        return row

    def report(self, table):
        """Ends the recording. It is an error if the command warns, as of a misuse."""
        assert ringtrace.stop() == 0
        return ringtrace.report(f"{self.prefix}.rtrace", table=table)


@pytest.fixture
def recording(tmp_path, capfd):
    """A recording of this process, in which ringtrace must complain of nothing."""
    prefix = tmp_path / "trace"
    ringtrace.start(
        output=prefix, formats=["capture", "markdown"], overflow="block", usage="off"
    )
    yield Recording(prefix)
    assert ringtrace.stop() == 0
    assert "ringtrace:" not in capfd.readouterr().err


@pytest.fixture
def python(tmp_path):
    """Runs a script in the test's folder, by default under `ringtrace record`."""
    package = pathlib.Path(ringtrace.__file__).parent

    def call(script, *, record=True, flags=(), status=0, **variables):
        (tmp_path / "app.py").write_text(textwrap.dedent(script))
        words = [sys.executable, *flags, "app.py"]
        if record:
            command = ringtrace._libraries.command_path()
            words = [command, "record", "--formats", "capture", "--", *words]
        done = subprocess.run(
            words,
            cwd=tmp_path,
            # Under `record`, the script must find the package with no help.
            env=os.environ
            | {"PYTHONPATH": "" if record else str(package.parent)}
            | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done

    return call


@pytest.fixture
def recorded(tmp_path):
    """A table of the report on every capture in the test's folder."""
    return lambda table: ringtrace.report(*tmp_path.glob("*.rtrace"), table=table)
