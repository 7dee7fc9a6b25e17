import ctypes
import gc
import json
import os
import pathlib
import subprocess
import sys
import threading
import time

import pytest

import ringtrace


def test_an_op_keeps_all_that_was_said_of_it(recording):
    graph = ringtrace.Session("face").add_subgraph("main")
    conv = graph.add_op(
        "conv",
        layer="stem/conv",
        type="Conv2D",
        backend="npu",
        input_shapes=[(None, 3, 8), [4]],
        output_shapes=[()],
        data_type="i8",
        flops=2**40,
        index=7,
    )
    gc.collect()  # The subgraph alone keeps its session.
    for _ in range(3):
        with graph.run(items=4) as run, run.op(conv):
            pass
    with graph.run() as run:
        run.set_items(5)

    said = {
        "layer": "stem/conv",
        "type": "Conv2D",
        "backend": "npu",
        "input_shapes": [[-1, 3, 8], [4]],
        "output_shapes": [[]],
        "data_type": "i8",
        "flops": 2**40,
        "count": 3,
    }
    assert recording.only("op", session="face", name="$7 conv", **said)
    assert recording.only("run", subgraph="main", count=4, items=17, layer=None)
    (row,) = recording.report("ops")
    assert {key: row[key] for key in said} == said


def test_ops_of_one_run_may_be_on_several_threads(recording):
    graph = ringtrace.Session("net").add_subgraph("main")
    op, together = graph.add_op("tile"), threading.Barrier(4)
    with graph.run() as run:
        span = run.op(op)

        def work():
            with span:
                together.wait()

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert recording.only("op")["count"] == 4


def test_a_misused_run_raises_and_records_no_fault(recording):
    session = ringtrace.Session("net")
    graph, other = session.add_subgraph("main"), session.add_subgraph("other")
    op = graph.add_op("add")
    with graph.run() as run:
        with pytest.raises(ValueError, match="another subgraph"):
            run.op(other.add_op("add"))
        with pytest.raises(TypeError, match="add_op"):
            run.op("add")
        with pytest.raises(RuntimeError, match="already open"), run:
            pass
        with pytest.raises(ValueError, match="count of items"):
            run.set_items(-1)
    with pytest.raises(RuntimeError, match="inside"), run.op(op):
        pass
    assert recording.only("run")["count"] == 1


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"flops": -1}, ValueError, "flops"),
        ({"flops": 1.5}, TypeError, "flops"),
        ({"index": 2**32}, ValueError, "index"),
        ({"input_shapes": (1, 3)}, TypeError, "list of shapes"),
        ({"output_shapes": [(-2,)]}, ValueError, "output_shapes"),
        ({"layer": 3}, TypeError, "str"),
    ],
)
def test_a_bad_description_is_refused(keywords, error, words):
    with pytest.raises(error, match=words):
        ringtrace.Session("net").add_subgraph("main").add_op("add", **keywords)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"ringkb": 4}, TypeError, "no option 'ringkb'.*ring_kb"),
        ({"ring_kb": 1.5}, TypeError, "ring_kb"),
        ({"output": "a\0b"}, ValueError, "null"),
        ({"ring_kb": 0}, ringtrace.Error, "RING_KB"),
        ({"formats": ["pdf"]}, ringtrace.Error, "pdf"),
    ],
)
def test_a_bad_option_starts_nothing(tmp_path, options, error, words):
    with pytest.raises(error, match=words):
        ringtrace.start(**{"output": tmp_path / "trace"} | options)
    assert not ringtrace.is_recording()


def test_counters_and_instants_reach_the_timeline_except_in_a_pause(tmp_path):
    ringtrace.start(output=tmp_path / "trace", formats="chrome", usage="off")
    ringtrace.counter("whole", 2**53 + 1)
    ringtrace.counter("real", 0.25)
    ringtrace.pause()
    ringtrace.instant("paused")
    assert ringtrace.is_recording()
    ringtrace.resume()
    ringtrace.instant("shutter")
    ringtrace.stop()

    timeline = json.loads((tmp_path / "trace.chrome.json").read_text())
    events = {event.get("name"): event for event in timeline["traceEvents"]}
    assert list(events["whole"]["args"].values()) == [2**53 + 1]
    assert list(events["real"]["args"].values()) == [0.25]
    assert "shutter" in events
    assert "paused" not in events


@pytest.mark.parametrize("wait", [ringtrace.flush, ringtrace.snapshot, ringtrace.stop])
def test_other_threads_run_while_a_call_waits(recording, wait):
    # The library's thread calls this listener, which needs the GIL. The call in turn
    # waits for that thread.
    notify = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)

    class Listener(ctypes.Structure):
        _fields_ = (("size", ctypes.c_size_t), ("notify", notify))

    library, heard = ctypes.CDLL("libringtrace.so.0"), []
    library.ringtrace_subscribe.restype = ctypes.c_uint64
    listener = Listener(ctypes.sizeof(Listener), notify(lambda *_: heard.append(1)))
    handle = library.ringtrace_subscribe(ctypes.byref(listener))
    try:
        ringtrace.instant("now")
        wait()
        assert heard
    finally:
        library.ringtrace_unsubscribe(ctypes.c_uint64(handle))


def test_c_and_python_share_one_recording(recording, tmp_path):
    here = pathlib.Path(__file__).parent
    loaded = pathlib.Path("/proc/self/maps").read_text().split()
    words = [
        "cc",
        "-shared",
        "-fPIC",
        f"-I{here}/../../core/include",
        here / "decode.c",
    ]
    library = next(word for word in loaded if "/libringtrace.so" in word)
    subprocess.run([*words, library, "-o", tmp_path / "decode.so"], check=True)
    decode = ctypes.CDLL(str(tmp_path / "decode.so")).decode

    with ringtrace.scope("frame"):
        decode()
    frame, inner = (recording.only("scope", name=name) for name in ("frame", "decode"))
    assert frame["total_us"] - frame["self_us"] == pytest.approx(inner["total_us"])


def test_pandas_takes_the_rows(recording):
    pandas = pytest.importorskip("pandas")
    for name in ("a", "b", "a"):
        with ringtrace.scope(name):
            time.sleep(0)
    for rows in (ringtrace.snapshot(), recording.report("scopes")):
        counts = pandas.DataFrame(rows).set_index("name")["count"]
        assert counts.to_dict() == {"a": 2, "b": 1}


def test_report_says_what_is_wrong(recording, tmp_path):
    ringtrace.instant("now")
    with pytest.raises(ValueError, match=r"no table 'op'.*ops"):
        recording.report("op")
    with pytest.raises(ringtrace.Error, match="absent"):
        ringtrace.report(tmp_path / "absent")


def test_attach_refuses_what_is_not_a_model():
    with pytest.raises(TypeError, match=r"torch\.nn\.Module"):
        ringtrace.attach(object())


def test_the_module_is_the_command_and_passes_on_nothing_of_python(tmp_path):
    program = ["sh", "-c", "echo ${LC_CTYPE-unset}; yes | head -n 1; exit 7"]
    package = pathlib.Path(ringtrace.__file__).parent
    done = subprocess.run(
        [sys.executable, "-m", "ringtrace", "record", "--", *program],
        cwd=tmp_path,
        env={"PATH": os.defpath, "PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (7, "unset\ny\n")
    assert "Broken pipe" not in done.stderr  # As `yes` says if SIGPIPE is ignored.
