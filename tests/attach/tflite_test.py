"""TensorFlow Lite, in programs that were not written for ringtrace."""

import json
import os
import pathlib
import runpy
import shutil
import subprocess
import sys

import pytest

SCRIPTS = pathlib.Path(__file__).parent / "programs"
RUNS = 6
FILES = {
    "face": "face_detection_short_range.tflite",
    "hand": "hand_landmark_lite.tflite",
}
NO_OPS = "TensorFlow Lite's runs were timed without their ops: "


def described(report, session):
    """All that is said of a session's ops, but for their times."""
    columns = "subgraph_name index name type backend layer input_shapes output_shapes"
    columns = [*columns.split(), "data_type", "flops", "count"]
    rows = [row for row in report["ops"] if row["session_name"] == session]
    return sorted(json.dumps([row[column] for column in columns]) for row in rows)


def counts(report, session):
    return {
        row["subgraph_name"]: row["count"]
        for row in report["subgraphs"]
        if row["session_name"] == session and row["count"]
    }


def faults(report):
    return {name: count for name, count in report["faults"].items() if count}


def lines(out, *without):
    return [
        {key: value for key, value in json.loads(line).items() if key not in without}
        for line in out.splitlines()
    ]


def logged(err):
    return [
        line for line in err.splitlines() if line.startswith(("INFO", "WARN", "ERROR"))
    ]


def check_times(report, session, stopwatch_us):
    (runs,) = (row for row in report["sessions"] if row["session_name"] == session)
    ops = [row for row in report["ops"] if row["session_name"] == session]
    # The first Invoke also starts the recording, and a thread may lose its core
    # outside a run or between ops. So the lower bounds come from the fastest run.
    assert 0.9 * RUNS * min(stopwatch_us) < runs["total_us"] < 1.01 * sum(stopwatch_us)
    ops_us = sum(row["self_us"] for row in ops)
    assert 0.8 * RUNS * min(stopwatch_us) < ops_us < 1.01 * runs["total_us"]


def check_loop(report, session):
    """Three turns of a product of 1 x 8 and 8 x 8, and four tests, in each run."""
    runs = counts(report, session)
    assert [runs[name] for name in ("main", "subgraph 1", "subgraph 2")] == [
        RUNS,
        4 * RUNS,
        3 * RUNS,
    ]
    ops = {row["layer"]: row for row in report["ops"] if row["session_name"] == session}
    assert (ops["Identity"]["type"], ops["Identity"]["count"]) == ("WHILE", RUNS)
    assert ops["Identity"]["self_us"] < ops["Identity"]["total_us"]
    assert (ops["go_on"]["type"], ops["go_on"]["count"]) == ("LESS", 4 * RUNS)
    assert (ops["product"]["flops"], ops["product"]["count"]) == (2 * 8 * 8, 3 * RUNS)
    return ops["product"]["backend"]


@pytest.fixture(scope="module")
def files(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    runpy.run_path(SCRIPTS / "tflite_loop.py")["write"](folder / "loop.tflite")
    for name, file in FILES.items():
        shutil.copy(models / file, folder / f"{name}.tflite")
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="module")
def app(programs):
    return programs / "tflite_app"


@pytest.fixture(scope="module")
def demo(programs, files):
    """A program with the adapter. It makes one more run than it is asked to."""
    pairs = [f"{name}={files[name]}" for name in FILES]
    return [programs / "tflite_demo", "--runs", str(RUNS - 1), *pairs]


@pytest.fixture(scope="module")
def truth(demo, command, tmp_path_factory):
    """The adapter's reports, with XNNPACK and without."""

    def report(*flags):
        trace = tmp_path_factory.mktemp("truth") / "trace"
        variables = {"RINGTRACE_OUTPUT": str(trace), "RINGTRACE_FORMATS": "capture"}
        subprocess.run([*demo, *flags], env=os.environ | variables, check=True)
        words = [command, "report", "--format", "json", f"{trace}.rtrace"]
        return json.loads(subprocess.check_output(words))

    return {True: report(), False: report("--no-xnnpack")}


@pytest.mark.parametrize("step", ["plain", "no-xnnpack", "add-delegate"])
def test_two_models_on_one_core_have_the_adapters_ops(
    record, run, app, files, truth, one_core, step
):
    words = [app, RUNS, step, files["face"], files["hand"]]
    recorded, alone = record(*one_core, *words), run(*words)

    assert lines(recorded.out, "us") == lines(alone.stdout, "us")
    assert logged(recorded.err) == logged(alone.stderr)
    assert faults(recorded.report) == {}
    assert len(recorded.rows("sessions")) == 2
    adapters = truth[step != "no-xnnpack"]
    for name, line in zip(FILES, lines(recorded.out)):
        assert counts(recorded.report, name) == {"main": RUNS}
        assert described(recorded.report, name) == described(adapters, name) != []
        check_times(recorded.report, name, line["us"])


def test_ops_have_the_kernels_figures_where_the_adapters_do(record, app, demo, files):
    def covered(*words):
        # The kernel's records begin some tens of milliseconds after the first run.
        ops = record(*words).rows("ops")
        return {
            row["index"]
            for row in ops
            if row["covered"] and row["on_core_us"] is not None
        }

    adapters = covered(demo[0], "--runs", 40, f"hand={files['hand']}")
    if not adapters:
        pytest.skip("this kernel does not allow perf_event_open")
    assert covered(app, 41, "plain", files["hand"]) == adapters


@pytest.mark.parametrize(
    ("steps", "backend"),
    [
        ("set-null", "delegate"),
        ("set,add-owned,signature", "delegate"),
        ("set-owned,add,no-xnnpack", "cpu"),
    ],
)
def test_the_programs_own_profilers_hear_the_same_of_nested_subgraphs(
    record, run, app, files, steps, backend
):
    words = [app, RUNS, steps, files["loop"]]
    recorded, alone = record(*words), run(*words)

    assert lines(recorded.out, "us") == lines(alone.stdout, "us") != []
    assert logged(recorded.err) == logged(alone.stderr)
    assert faults(recorded.report) == {}
    assert check_loop(recorded.report, "loop") == backend


@pytest.mark.parametrize("detail", ["all", "none"])
def test_a_program_with_the_adapter_is_recorded_as_without_attaching(
    record, demo, truth, detail
):
    recorded = record(*demo, RINGTRACE_DETAIL=detail)

    def shape(report):
        sessions = [
            (r["session"], r["session_name"], r["count"]) for r in report["sessions"]
        ]
        scopes = [(row["name"], row["count"]) for row in report["scopes"]]
        ops = [described(report, name) for name in FILES]
        return sorted(sessions), sorted(scopes), ops, faults(report)

    assert shape(recorded.report) == shape(truth[True])


@pytest.mark.parametrize(
    ("step", "subgraph"), [("plain", "main"), ("signature", "loop")]
)
def test_without_detail_there_are_only_runs(record, app, files, step, subgraph):
    recorded = record(app, RUNS, step, files["loop"], RINGTRACE_DETAIL="none")

    assert counts(recorded.report, "loop") == {subgraph: RUNS}
    assert recorded.only("sessions")["detailed_runs"] == 0
    assert recorded.rows("ops") == []
    assert NO_OPS not in recorded.err


@pytest.mark.parametrize("detail", ["all", "none"])
def test_each_size_of_the_input_is_a_subgraph(record, run, app, files, detail):
    words = [app, RUNS, "resize,no-xnnpack", files["hand"]]
    recorded = record(*words, RINGTRACE_DETAIL=detail)

    assert lines(recorded.out, "us") == lines(run(*words).stdout, "us")
    us = lines(recorded.out)[0]["us"]
    recorded.check_classes({"main": us[::2], "main [1,96,96,3]": us[1::2]})
    first = {
        (op["subgraph_name"], op["count"], op["flops"])
        for op in recorded.rows("ops")
        if op["layer"].startswith("model_1/model/re_lu/Relu6;")
    }
    assert detail == "none" or first == {
        ("main", RUNS / 2, 2 * 112 * 112 * 24 * 27),
        ("main [1,96,96,3]", RUNS / 2, 2 * 48 * 48 * 24 * 27),
    }


@pytest.mark.parametrize(
    ("detail", "each"),
    [("all", {"main": 3, "subgraph 1": 12, "subgraph 2": 9}), ("none", {"loop": 3})],
)
def test_signatures_and_nested_runs_are_sorted_too(record, app, files, detail, each):
    words = [app, RUNS, "resize,signature", files["loop"]]
    recorded = record(*words, RINGTRACE_DETAIL=detail)

    larger = {f"{name} [2,8]": count for name, count in each.items()}
    assert counts(recorded.report, "loop") == each | larger


@pytest.mark.parametrize(
    ("library", "session", "why"),
    [
        ("libtflite_closed.so", "kws", "this library shows only its C interface"),
        ("libtflite_open.so", "tflite", "its version is 2.9.1"),
    ],
)
def test_a_stand_in_for_other_libraries_gets_each_run_once(
    record, programs, library, session, why
):
    recorded = record(sys.executable, SCRIPTS / "tflite_c_app.py", programs / library)

    is_sorted = "could not be read" not in recorded.err
    assert is_sorted == ("closed" in library)
    assert counts(recorded.report, session) == (
        {"main": 3, "main [2,8]": 2, "encode": 1, "encode [3,8]": 1}
        if is_sorted
        else {"main": 5, "encode": 2}
    )
    slept_us = 5 * 1000 + 2 * 3000
    assert slept_us < recorded.only("sessions")["total_us"] < float(recorded.out)
    assert NO_OPS + why in recorded.err
    assert "program's own runs" not in recorded.err


def test_python_has_the_adapters_ops_and_its_own_results(
    record, run, report, command, files, truth, one_core, tmp_path
):
    words = [sys.executable, SCRIPTS / "tflite_app.py"]
    words += [files["face"], files["hand"], files["loop"]]
    alone = run(*words)
    assert alone.returncode == 0, alone.stderr
    recorded = record(*one_core, *words)
    # Only the command knows where the package is.
    found = record(sys.executable, "-c", "import ringtrace; print(*ringtrace.__path__)")
    attached = run(
        *one_core,
        *words,
        "ringtrace",
        PYTHONPATH=pathlib.Path(found.out.strip()).parent,
        RINGTRACE_OUTPUT=tmp_path / "attached",
        RINGTRACE_FORMATS="capture",
    )
    assert attached.returncode == 0, attached.stderr

    def results(out):
        return {name: case["results"] for name, case in json.loads(out).items()}

    by_call = report(tmp_path / "attached.rtrace")
    for rows, out, err, last in (
        (recorded.report, recorded.out, recorded.err, "inner"),
        (by_call, attached.stdout, attached.stderr, "own"),
    ):
        assert results(out) == results(alone.stdout)
        assert logged(err) == logged(alone.stderr)
        assert faults(rows) == {}
        # Runs within one of the program's own make no session.
        expected = sorted(results(out).keys() - {"inner"} | {last})
        assert sorted(row["session_name"] for row in rows["sessions"]) == expected
        assert counts(rows, "static") == {"subgraph 3": 1, "subgraph 3 [2]": 1}
        assert counts(rows, "timed") == {"subgraph 3": 2, "subgraph 3 [2]": 1}
        for suffix, xnnpack in (("", True), ("_builtin", False)):
            for name in FILES:
                assert counts(rows, name + suffix) == {"main": RUNS}
                assert described(rows, name + suffix) == described(truth[xnnpack], name)
                check_times(rows, name + suffix, json.loads(out)[name + suffix]["us"])
            assert check_loop(rows, "loop" + suffix) == (
                "delegate" if xnnpack else "cpu"
            )
            runs = counts(rows, "loop" + suffix)  # One of them has failed.
            assert (runs["subgraph 3"], runs["subgraph 3 [2]"]) == (2, 1)
        assert described(rows, "tflite") == described(truth[True], "face")
        assert (counts(rows, "unknown"), described(rows, "unknown")) == (
            {"main": RUNS},
            [],
        )
        assert NO_OPS + "the version of tensorflow is 3.0.0" in err

    resized = recorded.rows("ops", session_name="static", layer="rows")
    # The model's own subgraphs keep their numbers.
    assert {row["subgraph"]: row["output_shapes"] for row in resized} == {
        3: [[1, 8]],
        4: [[2, 8]],
    }
    assert described(recorded.report, "late") == described(truth[True], "face")
    assert (counts(by_call, "late"), described(by_call, "late")) == ({"main": RUNS}, [])
    assert NO_OPS + "ringtrace.attach came after allocate_tensors()" in attached.stderr
