"""ONNX Runtime under `ringtrace record`, from C and from Python."""

import json
import pathlib

import pytest

WINDOW = 32  # The runs that have ops where the profiler cannot be restarted.
STFT = "If_0_then_branch__Inline_0__/stft/Conv"
# Each of its [1, 258, 4] results takes 256 multiply-adds.
STFT_FLOPS = 2 * 258 * 4 * 256


@pytest.fixture
def silero(models):
    return models / "silero_vad_v5.onnx"


def built(path):
    if not path.exists():
        pytest.skip(f"there is no {path}: see tools/get_runtimes.sh")
    return path


@pytest.fixture
def older(programs):
    """With release 1.24, which has only the session's profiler."""
    return built(programs / "onnxruntime_app")


@pytest.fixture
def newer(programs):
    """With release 1.26, which can profile a single run."""
    return built(programs / "onnxruntime_newer_app")


@pytest.fixture(params=["older", "newer"])
def app(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def python(runtimes):
    return built(runtimes / "python/bin/python")


def printed(out, word):
    lines = (line.split() for line in out.splitlines())
    return [line[1] for line in lines if line[0] == word]


def without_times(out):
    return [line for line in out.splitlines() if "_us " not in line]


def described(ops):
    keys = ["subgraph_name", "index", "name", "layer", "type", "backend"]
    keys += ["data_type", "flops", "input_shapes", "output_shapes"]
    return sorted(repr([op[key] for key in keys]) for op in ops)


def test_two_sessions_on_one_core_match_the_programs_stopwatch(
    app, silero, record, run, one_core, tmp_path
):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    got = record(*one_core, app, silero, 1500, 2, TMPDIR=temporary)
    assert without_times(got.out) == without_times(run(app, silero, 1500, 2).stdout)
    assert not list(temporary.iterdir())
    assert got.report["faults"] == {"dropped": 0}
    for number, stopwatch_us in enumerate(printed(got.out, "session_us")):
        session = got.only("sessions", session=number)
        assert (session["session_name"], session["count"]) == ("silero_vad_v5", 1500)
        assert 0 < session["detailed_runs"] < 100
        # The stopwatch also has the writing and reading of profiles.
        assert 0.5 < session["total_us"] / float(stopwatch_us) <= 1
        stft = got.only("ops", session=number, layer=STFT)
        assert stft["count"] == session["detailed_runs"]
        assert (stft["flops"], stft["data_type"]) == (STFT_FLOPS, "f32")


def test_ops_are_those_of_the_runtimes_own_profile_which_still_works(
    app, silero, record, report
):
    own = record(app, silero, 5, 1, "profile")
    assert own.only("sessions")["count"] == 5
    assert not own.rows("ops")
    assert "the program's own profiler" in own.err
    truth = report(printed(own.out, "profile")[0].strip("'"))
    assert {op["count"] for op in truth["ops"]} == {5}

    got = record(app, silero, 5, 1, flags=["--detail", "all"])
    assert described(got.rows("ops")) == described(truth["ops"])
    # An If holds its branch, whose time is then not its own as well.
    outer = got.only("ops", layer="If_0")
    branch = got.only("subgraphs", subgraph_name="If_0/Pad")
    assert outer["self_us"] == pytest.approx(
        outer["total_us"] - branch["total_us"], abs=1
    )
    self_us = sum(op["self_us"] for op in got.rows("ops"))
    assert 0 < self_us <= got.only("sessions")["total_us"]


def test_ops_get_the_kernels_figures(older, silero, record):
    got = record(older, silero, 100, 1)
    if got.only("sessions")["usage_source"] != "kernel":
        pytest.skip("this kernel does not give its records")
    assert got.only("ops", layer=STFT)["covered"] > 0


@pytest.mark.parametrize("words", ["bytes binding options", "async leak"])
def test_every_way_to_load_and_run_is_seen(app, silero, record, run, words):
    arguments = (app, silero, 6, 1, *words.split())
    got = record(*arguments)
    assert without_times(got.out) == without_times(run(*arguments).stdout)
    name = "onnxruntime" if "bytes" in words else "silero_vad_v5"
    assert got.only("sessions", session_name=name)["count"] == 6
    if "async" in words and "newer" in app.name:
        assert "asynchronous runs have no ops" in got.err
    else:
        assert got.only("ops", layer=STFT)["count"] > 0


@pytest.mark.parametrize(
    ("words", "detail"), [("", "some"), ("binding", "some"), ("async", "none")]
)
def test_each_size_of_batch_is_a_subgraph(app, silero, record, run, words, detail):
    arguments = (app, silero, 100, 1, "batches", words)
    got = record(*arguments, RINGTRACE_DETAIL=detail)
    assert without_times(got.out) == without_times(run(*arguments).stdout)
    us = [float(time) for time in printed(got.out, "run_us")]
    large = " [16,576] [2,16,128]"
    got.check_classes({"main": us[::2], "main" + large: us[1::2]})
    flops = {op["subgraph_name"]: op["flops"] for op in got.rows("ops", layer=STFT)}
    expected = {"If_0/Pad": STFT_FLOPS, "If_0/Pad" + large: 16 * STFT_FLOPS}
    assert flops == ({} if detail == "none" else expected)


def test_threads_may_share_a_session(app, silero, record, run):
    got = record(app, silero, 100, 3, "shared")
    plain = run(app, silero, 100, 3, "shared")
    assert without_times(got.out) == without_times(plain.stdout)
    session = got.only("sessions")
    assert session["count"] == 300
    assert got.only("ops", layer=STFT)["count"] == session["detailed_runs"] < 100


def test_a_forked_child_reports_only_its_own_runs(older, silero, record):
    got = record(older, silero, 5, 1, "fork")
    assert [row["count"] for row in got.rows("sessions")] == [5, 5]
    assert [row["detailed_runs"] >= 4 for row in got.rows("sessions")] == [True, True]


def test_a_missing_model_fails_as_without_us(older, record, run):
    got = record(older, "missing.onnx", 1, 1, status=3)
    plain = run(older, "missing.onnx", 1, 1)
    assert got.out == plain.stdout
    assert "[E:onnxruntime" not in got.err


def test_detail_none_gives_runs_only(older, silero, record):
    got = record(older, silero, 5, 1, flags=["--detail", "none"])
    assert got.only("sessions")["count"] == 5
    assert not got.rows("ops")


def test_a_python_program_is_recorded_unchanged(python, silero, record, run, one_core):
    script = pathlib.Path(__file__).parent / "programs/onnxruntime_app.py"
    got = record(*one_core, python, script, silero, 600)
    said = json.loads(got.out)
    plain = run(python, script, silero, 600)
    assert said["unchanged"] == json.loads(plain.stdout)["unchanged"]
    # The first has one more run, which the runtime refused.
    for number, (name, count) in enumerate(
        [("silero_vad_v5", 601), ("onnxruntime", 600)]
    ):
        session = got.only("sessions", session_name=name)
        assert session["count"] == count
        # Every way to run shows the same shapes.
        assert got.only("subgraphs", session_name=name, subgraph=0)["count"] == 600
        assert 0.3 < session["total_us"] / said["stopwatch_us"][number] <= 1
        stft = got.only("ops", session_name=name, layer=STFT)
        assert 3 <= stft["count"] == session["detailed_runs"] <= WINDOW
        assert stft["flops"] == STFT_FLOPS


IN_TURN = """
import os, sys, time, numpy as np, onnxruntime, ringtrace
feed = {
    "input": np.ones((1, 576), "f"),
    "state": np.zeros((2, 1, 128), "f"),
    "sr": np.array(16000),
}
sessions = [onnxruntime.InferenceSession(sys.argv[1]) for _ in range(2)]
time.sleep(0.3)  # Until the kernel watches this thread.
for _ in range(10):
    with ringtrace.scope("frame"):
        for session in sessions:
            session.run(None, feed)
os._exit(0)
"""


def test_held_runs_reach_the_files_with_the_kernels_figures(python, silero, record):
    got = record(python, "-c", IN_TURN, silero)
    assert [row["count"] for row in got.rows("sessions")] == [10, 10]
    if got.rows("sessions")[0]["usage_source"] != "kernel":
        pytest.skip("this kernel does not give its records")
    assert [row["covered"] for row in got.rows("sessions")] == [10, 10]
    assert all(row["covered"] > 0 for row in got.rows("ops", layer=STFT))


ATTACHES = """
import sys, numpy as np, onnxruntime, ringtrace
feed = {
    "input": np.ones((1, 576), "f"),
    "state": np.zeros((2, 1, 128), "f"),
    "sr": np.array(16000),
}
ringtrace.start(output="own", formats="capture")
other, session = (onnxruntime.InferenceSession(sys.argv[1]) for _ in range(2))
expected = other.run(None, feed)[0]
ringtrace.attach(session, "vad")
ringtrace.attach(session, "vad")
for _ in range(5):
    assert session.run(None, feed)[0] == expected
"""


def test_one_line_attaches_to_one_session(python, silero, run, report, command):
    # `record` knows where the package is.
    path = run(command, "record", "--", "printenv", "PYTHONPATH").stdout
    package = pathlib.Path(path.split(":")[0].strip()).parent
    done = run(python, "-c", ATTACHES, silero, PYTHONPATH=package)
    assert (done.returncode, done.stderr) == (0, "")
    got = report("own.rtrace")
    assert [(row["session_name"], row["count"]) for row in got["sessions"]] == [
        ("vad", 5)
    ]
    assert [op["flops"] for op in got["ops"] if op["layer"] == STFT] == [STFT_FLOPS]


def field(number, *parts):
    """A field of a protocol buffer that has a length."""
    body = b"".join(parts)
    size = len(body)
    length = [size] if size < 128 else [size & 127 | 128, size >> 7]
    return bytes([number << 3 | 2, *length]) + body


def loop_model(layer):
    """y is x squared n times, by a MatMul with this name."""
    kinds = {"n": 7, "i": 7, "go": 9, "still": 9, "on": 9}  # The others are floats.

    def names(number, words):
        return b"".join(field(number, word.encode()) for word in words.split())

    def node(kind, inputs, output, name, *more):
        parts = names(1, inputs), names(2, output), field(3, name.encode())
        return field(1, *parts, names(4, kind), *more)

    def value(number, name):
        shape = field(2) if name in kinds else b""
        kind = field(1, bytes([8, kinds.get(name, 1)]), shape)
        return field(number, names(1, name), field(2, kind))

    def graph(inputs, outputs, *nodes):
        values = [value(11, name) for name in inputs.split()]
        values += [value(12, name) for name in outputs.split()]
        return b"".join([*nodes, names(2, "graph"), *values])

    body = graph(
        "i still a",
        "on b",
        node("Identity", "still", "on", "keep"),
        node("MatMul", "a a", "b", layer),
    )
    attribute = field(5, names(1, "body"), field(6, body), b"\xa0\x01\x05")
    main = graph("n go x", "y", node("Loop", "n go x", "y", "loop", attribute))
    return b"\x08\x07" + field(8, b"\x10\x0d") + field(7, main)


LOOPS = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("loop.onnx")
for size in (4, 4, 8, 8):
    x = np.eye(size, dtype="f")
    session.run(None, {"n": np.array(50), "go": np.array(True), "x": x})
"""


def test_each_turn_of_a_loop_is_a_nested_run(python, record, tmp_path):
    layer = 'not "escaped",\\ by the runtime'
    (tmp_path / "loop.onnx").write_bytes(loop_model(layer))
    got = record(python, "-c", LOOPS)
    assert got.only("sessions", session_name="loop")["count"] == 4
    # The cold first run at each size is left out of the ops.
    for name in ("loop/Identity", "loop/Identity [8,8]"):
        assert got.only("subgraphs", subgraph_name=name)["count"] == 50
    products = {(op["flops"], op["count"]) for op in got.rows("ops", layer=layer)}
    assert products == {(2 * 4**3, 50), (2 * 8**3, 50)}


def test_nested_ops_are_scaled_to_the_runs_of_their_own_class(python, record, tmp_path):
    (tmp_path / "loop.onnx").write_bytes(loop_model("product"))
    got = record(python, "-c", LOOPS.replace("(4, 4, 8, 8)", "[4] * 29 + [8] * 500"))
    inner = got.only("ops", subgraph_name="loop/Identity", layer="product")
    outer = got.only("ops", subgraph_name="main")
    scales = [op["scaled_self_us"] / op["self_us"] for op in (inner, outer)]
    assert scales[0] == pytest.approx(scales[1], rel=0.01)


GROWS = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("loop.onnx")
wrap = onnxruntime.OrtValue.ortvalue_from_numpy
binding = session.io_binding()
for size in range(1, 33):
    feed = {"x": np.eye(size, dtype="f"), "go": np.array(True), "n": np.array(1)}
    session.run(None, input_feed=feed | {"x": feed["x"].tolist()})
    session.run_with_ort_values(None, {name: wrap(feed[name]) for name in feed})
    x, shape = wrap(feed["x"]), [size, size]
    for bind in (
        lambda: [binding.bind_cpu_input(*each) for each in feed.items()],
        lambda: binding.bind_ortvalue_input("x", x),
        lambda: binding.bind_input("x", "cpu", 0, np.float32, shape, x.data_ptr()),
    ):
        binding.bind_cpu_input("x", np.eye(99, dtype="f"))
        bind()
        binding.bind_output("y")
        session.run_with_iobinding(binding)
"""


def test_shapes_that_never_repeat_make_few_classes_under_one_deadline(
    python, record, tmp_path
):
    (tmp_path / "loop.onnx").write_bytes(loop_model("product"))
    deadlines = "loop=1s,loop/main=2s,loop/main [2,2]=3s"
    got = record(python, "-c", GROWS, flags=["--deadline", deadlines])
    sizes = {"main": 1} | {f"main [{size},{size}]": 1 for size in range(2, 9)}
    for most, count in {128: 3, 256: 5, 512: 6, 1024: 10}.items():
        sizes[f"main [up to {most} values]"] = count
    assert {
        row["subgraph_name"]: row["count"] / 5
        for row in got.rows("subgraphs")
        if row["subgraph_name"].startswith("main")
    } == sizes
    assert [row["count"] for row in got.rows("deadlines")] == [0, 31 * 5, 5]


INTERRUPTED = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("loop.onnx")
inputs = {"n": np.array(1), "go": np.array(True), "x": np.eye(2, dtype="f")}
attached = session._ringtrace

def interrupt(begins):
    real = attached.begin
    def begin(*args):
        if begins:
            real(*args)
        attached.begin = real
        raise KeyboardInterrupt
    attached.begin = begin
    try:
        session.run(None, inputs)
    except KeyboardInterrupt:
        pass

for _ in range(2):
    interrupt(begins=False)
    interrupt(begins=True)
    for _ in range(40):
        session.run(None, inputs)
"""


def test_an_interrupt_as_a_run_begins_leaves_nothing_open(python, record, tmp_path):
    (tmp_path / "loop.onnx").write_bytes(loop_model("product"))
    got = record(python, "-c", INTERRUPTED)
    assert got.only("sessions", session_name="loop")["count"] == 82
    assert got.rows("ops", layer="product")
