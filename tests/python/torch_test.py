import copy
import gc
import io
import pickle
import threading
import time
import weakref

import pytest
import torch
from torch import nn

import ringtrace

# TorchScript is deprecated, and still in wide use.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def every_run_detailed(monkeypatch):
    monkeypatch.setenv("RINGTRACE_DETAIL", "all")
    torch.set_num_threads(1)
    with torch.no_grad():
        yield


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(4, 4, 3, padding=1, groups=2), nn.ReLU())

    def forward(self, x):
        return x + self.body(x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = Block()
        self.head = nn.Linear(8, 5)

    def forward(self, x):
        return self.head(self.block(x))


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


IMAGE = torch.rand(1, 4, 8, 8)


def counts(recording):
    return {row["layer"]: row["count"] for row in recording.rows("op")}


def test_modules_are_ops_with_layers_shapes_and_flops(recording):
    model = Net()
    expected = model(IMAGE)
    assert ringtrace.attach(ringtrace.attach(model)) is model
    assert torch.equal(model(x=IMAGE), expected)
    Net()(IMAGE)  # Not attached.

    assert recording.only("run", session="Net", subgraph="forward", count=1)
    image = [[1, 4, 8, 8]]
    keys = ("type", "input_shapes", "output_shapes", "flops")
    ops = recording.rows("op", data_type="f32", count=1)
    assert {row["layer"]: tuple(row[key] for key in keys) for row in ops} == {
        "block": ("Block", image, image, None),
        "block.body.0": ("Conv2d", image, image, 2 * (4 * 8 * 8) * (2 * 3 * 3)),
        "block.body.1": ("ReLU", image, image, None),
        "head": ("Linear", image, [[1, 4, 8, 5]], 2 * (4 * 8) * 8 * 5),
    }


@pytest.mark.parametrize(
    ("module", "shape", "flops"),
    [
        (nn.Conv1d(2, 3, 4, stride=2), (2, 10), 2 * (3 * 4) * (2 * 4)),
        (nn.Conv3d(1, 2, 2), (1, 1, 3, 3, 3), 2 * (2 * 8) * 8),
        (nn.ConvTranspose2d(2, 6, 2, 2, groups=2), (1, 2, 3, 3), 2 * 18 * (3 * 4)),
        (nn.LazyLinear(3), (7,), 2 * 7 * 3),
        (type("Own", (nn.Linear,), {"forward": lambda _, x: x})(2, 2), (2,), None),
    ],
)
def test_a_lone_module_is_the_one_op_of_its_run(recording, module, shape, flops):
    ringtrace.attach(module, "lone")(torch.ones(shape))
    assert recording.only("op", session="lone")["flops"] == flops


def test_a_containers_time_is_not_counted_twice(recording):
    model = ringtrace.attach(Calls(Calls(Calls(time.sleep))))
    begin = time.monotonic()
    model(0.02)
    stopwatch_us = (time.monotonic() - begin) * 1e6
    outer = recording.only("op", layer="function")
    inner = recording.only("op", layer="function.function")
    assert inner["self_us"] >= 20_000
    assert outer["self_us"] == pytest.approx(outer["total_us"] - inner["total_us"])
    assert outer["total_us"] <= recording.only("run")["total_us"] <= stopwatch_us


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_exception_passes_and_leaves_no_span_open(recording, error):
    def check(x):
        if x is None:
            raise error

    model = ringtrace.attach(nn.Sequential(Calls(check)))
    with pytest.raises(error):
        model(None)
    model(1)
    assert recording.only("run")["count"] == 2
    assert counts(recording) == {"0": 2}


def test_threads_share_a_model_and_models_share_a_module(recording):
    together = threading.Barrier(3)
    shared = Calls(lambda _: together.wait())
    one = ringtrace.attach(nn.Sequential(shared, shared), "one")
    two = ringtrace.attach(nn.Sequential(nn.Identity(), shared, shared), "two")
    threads = [threading.Thread(target=model, args=[0]) for model in (one, one, two)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert recording.only("op", session="one", layer="0")["count"] == 4
    assert recording.only("op", session="two", layer="1")["count"] == 2
    assert sorted(row["count"] for row in recording.rows("run")) == [1, 2]


def test_shapes_that_change_make_a_bounded_number_of_rows(recording):
    model = ringtrace.attach(nn.Sequential(nn.Linear(2, 3)))
    for size in range(1, 41):
        model(torch.ones(size, 2))
    runs, ops = recording.rows("run"), recording.rows("op")
    assert {row["subgraph"]: row["count"] for row in runs} == {
        "forward": 1,
        **{f"forward [{size},2]": 1 for size in range(2, 9)},
        "forward [up to 32 values]": 8,
        "forward [up to 64 values]": 16,
        "forward [up to 128 values]": 8,
    }
    assert sorted(row["count"] for row in ops) == [1] * 11 + [7, 7, 15]
    for row in ops:
        shapes = row["input_shapes"]
        assert row["flops"] == (shapes and 2 * shapes[0][0] * 2 * 3)


def test_a_module_that_is_added_later_has_its_layer(recording):
    model = ringtrace.attach(nn.Sequential(nn.ReLU()))
    model(IMAGE)
    model.add_module("late", nn.Tanh())
    model(IMAGE)
    assert counts(recording) == {"0": 2, "late": 1}


def test_a_costly_hook_is_in_only_some_runs(recording, monkeypatch):
    monkeypatch.delenv("RINGTRACE_DETAIL")
    model = ringtrace.attach(nn.Sequential(*(nn.Identity() for _ in range(20))))
    for _ in range(300):
        model(IMAGE)
    ops = counts(recording)
    (session,) = recording.report("sessions")
    assert session["count"] == 300
    assert 1 <= session["detailed_runs"] <= 150
    assert list(ops.values()) == [session["detailed_runs"]] * 20


def test_runs_without_ops_are_sorted_by_shape_too(recording, monkeypatch):
    monkeypatch.setenv("RINGTRACE_DETAIL", "none")
    model = ringtrace.attach(Calls(lambda x: time.sleep(len(x) / 1000)))
    stopwatch_us = {1: 0, 8: 0}
    for size in [1, 8] * 3:
        begin = time.monotonic()
        model(torch.ones(size))
        stopwatch_us[size] += (time.monotonic() - begin) * 1e6
    for size, name in ((1, "forward"), (8, "forward [8]")):
        row = recording.only("run", subgraph=name, count=3)
        assert 3000 * size <= row["total_us"] <= stopwatch_us[size]


def test_a_model_in_the_programs_own_run_is_left_alone(recording, capfd):
    model = ringtrace.attach(Net())
    with ringtrace.Session("own").add_subgraph("main").run():
        model(IMAGE)
    assert recording.only("run")["session"] == "own"
    assert "program's own runs" in capfd.readouterr().err


def test_a_model_is_saved_and_copied_without_a_trace_of_us(recording):
    model = Net()
    before = pickle.dumps(model)
    ringtrace.attach(model)(IMAGE)
    assert pickle.dumps(model) == before
    file = io.BytesIO()
    torch.save(model, file)
    assert b"ringtrace" not in file.getvalue()
    copy.deepcopy(model)(IMAGE)
    assert recording.only("run")["count"] == 1


def test_a_model_that_is_dropped_is_freed_at_once(recording):
    ringtrace.attach(nn.ReLU())
    models = ringtrace._torch._hook._models
    gc.collect()
    known = len(models)
    for _ in range(20):
        model, image = ringtrace.attach(Net()), IMAGE.clone()
        watched = [
            weakref.ref(each) for each in (model, model.head, model(image), image)
        ]
        del model, image
        assert [reference() for reference in watched] == [None] * 4
    assert len(models) == known
    assert sum(row["count"] for row in recording.rows("run")) == 20


def test_the_transformers_fast_path_stays_on(recording):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    ringtrace.attach(nn.Sequential(layer))(torch.ones(1, 3, 8))
    assert counts(recording) == {"0": 1}  # The slow path calls its parts.


def test_scripting_and_tracing_are_not_runs_and_their_results_are(recording):
    model = ringtrace.attach(Net())
    scripted = torch.jit.script(model)
    traced = torch.jit.trace(model, IMAGE, check_trace=False)
    symbolic = torch.fx.symbolic_trace(model)
    assert recording.rows("run") == []
    expected = model(IMAGE)
    for each in (scripted, traced, symbolic):
        assert torch.equal(ringtrace.attach(each)(IMAGE), expected)
    assert len(recording.rows("run", session="Net", count=1)) == 4


def test_compiling_gives_whole_graphs_and_no_recompilation(recording):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    # More kinds than one function may be compiled for.
    for number in range(10):
        scope = {}
        exec("def forward(self, x): return self.head(self.block(x))", scope)
        model = ringtrace.attach(type(f"Net{number}", (Net,), scope)())
        model.block.register_forward_hook(lambda *_: None)
        compiled = torch.compile(model, backend=backend, fullgraph=True)
        ringtrace.attach(compiled, "compiled")
        for _ in range(3):
            assert torch.equal(compiled(IMAGE), model(IMAGE))
        if number == 0:
            assert len(graphs) == 1
    assert len(graphs) == 10
    assert sum(row["count"] for row in recording.rows("run", session="compiled")) == 30
    assert recording.only("run", session="Net0")["count"] == 3


def test_our_functions_are_not_compiled_after_a_graph_break(recording):
    def pause(x):
        torch._dynamo.graph_break()
        return x + 1

    model = ringtrace.attach(nn.Sequential(nn.ReLU(), Calls(pause), nn.Tanh()))
    torch._dynamo.reset()
    compiled = torch.compile(lambda x: model(x) * 2, backend="eager")
    assert torch.equal(compiled(IMAGE), (IMAGE + 1).tanh() * 2)
    assert recording.rows("run") == []


def test_record_attaches_to_each_model_that_is_called(python, recorded):
    # In conda, torch needs a newer C++ library than the system's, which the package
    # must therefore not load.
    done = python(
        """
        import ringtrace, os, threading, time, torch

        class Nap(torch.nn.Module):
            def forward(self, x):
                time.sleep(0.002)
                return x

        def serve(name):
            model = type(name, (torch.nn.Sequential,), {})(torch.nn.Linear(4, 2), Nap())
            begin = time.monotonic()
            for _ in range(20):
                model(torch.ones(3, 4))
            os.write(1, f"{name} {(time.monotonic() - begin) * 1e6}\\n".encode())

        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        for name in ("Face", "Hand"):
            threading.Thread(target=serve, args=[name]).start()
        """
    )
    stopwatch = dict(line.split() for line in done.stdout.splitlines())
    sessions = recorded("sessions")
    assert sorted(row["session_name"] for row in sessions) == ["Face", "Hand"]
    for row in sessions:
        assert row["count"] == 20
        assert 20 * 2000 <= row["total_us"] <= float(stopwatch[row["session_name"]])
    linear = [row for row in recorded("ops") if row["type"] == "Linear"]
    assert [(row["layer"], row["flops"]) for row in linear] == [("0", 48)] * 2
