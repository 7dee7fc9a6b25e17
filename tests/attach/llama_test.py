"""llama.cpp, with a tiny model of random weights."""

import json
import sys

import pytest

TOKENS = 300


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def descriptions(recorded, session):
    keys = ["subgraph_name", "index", "name", "type", "backend", "layer"]
    keys += ["input_shapes", "output_shapes", "data_type", "flops"]
    return sorted(
        json.dumps([row[key] for key in keys])
        for row in recorded.rows("ops", session_name=session)
    )


@pytest.fixture
def model(run, programs, tmp_path):
    assert run(programs / "llama_app", 1, 1, "tiny.gguf").returncode == 0
    return tmp_path / "tiny.gguf"


def test_two_models_on_one_core_match_their_stopwatches(record, programs, one_core):
    app = [programs / "llama_app", TOKENS, 1, "left.gguf", "right.gguf"]
    recorded = record(*one_core, *app)
    for name, line in zip(["left", "right"], lines(recorded.out), strict=True):
        decode = recorded.only("subgraphs", session_name=name, subgraph_name="decode")
        assert decode["count"] == decode["items"] == TOKENS
        assert 1 <= decode["detailed_runs"] < TOKENS
        # The first call also starts the recording, and that is the prompt's.
        assert 0.8 <= decode["total_us"] / line["decode_us"] <= 1.005
        prompt = recorded.only("subgraphs", session_name=name, subgraph_name="prompt")
        assert (prompt["count"], prompt["items"]) == (1, 8)
        product = recorded.only(
            "ops", session_name=name, subgraph_name="decode", name="MUL_MAT ffn_up-0"
        )
        assert product["count"] == decode["detailed_runs"]
        assert product["layer"] == "blk.0.ffn_up.weight"
        assert product["flops"] == 2 * 64 * 160
        shares = [
            row["share_percent"] for row in recorded.rows("ops", session_name=name)
        ]
        between = [
            row["self_us"] for row in recorded.rows("subgraphs", session_name=name)
        ]
        total = recorded.only("sessions", session_name=name)["total_us"]
        assert sum(shares) + 100 * sum(between) / total == pytest.approx(100, abs=0.5)


def test_ops_are_those_of_the_adapter(record, programs):
    words = [20, 1, "tiny.gguf"]
    attached = record(programs / "llama_app", *words)
    adapted = record(programs / "llama_adapter_app", *words, flags=["--no-attach"])
    assert len(descriptions(attached, "tiny")) > 60
    assert descriptions(attached, "tiny") == descriptions(adapted, "own tiny.gguf")


@pytest.mark.parametrize("detail", ["some", "all", "none"])
def test_results_and_the_programs_callback_are_unchanged(record, run, programs, detail):
    app = [programs / "llama_app", 20, 2, "callback", "tiny.gguf"]
    (alone,) = lines(run(*app).stdout)
    recorded = record(*app, flags=["--detail", detail])
    (line,) = lines(recorded.out)
    assert alone["heard"] != 0
    assert (line["results"], line["heard"]) == (alone["results"], alone["heard"])
    detailed = recorded.only("subgraphs", subgraph_name="decode")["detailed_runs"]
    assert detailed in {"some": range(1, 20), "all": [20], "none": [0]}[detail]
    assert bool(recorded.rows("ops", session_name="tiny")) == (detail != "none")


@pytest.mark.parametrize(
    ("app", "note"),
    [("llama_adapter_app", "own runs"), ("llama_static_app", "statically")],
)
def test_the_programs_adapter_is_not_counted_twice(record, programs, app, note):
    recorded = record(programs / app, 20, 1, "tiny.gguf")
    session = recorded.only("sessions")
    assert (session["session"], session["session_name"]) == (0, "own tiny.gguf")
    assert session["count"] == session["detailed_runs"] == 21
    assert note in recorded.err


def test_llama_bench_agrees_on_tokens_a_second(record, runtimes, model):
    bench = [runtimes / "llama/bin/llama-bench", "-m", model, "-t", 1, "-o", "json"]
    recorded = record(*bench, "-p", 64, "-n", 100, "-r", 3, "--no-warmup")
    own = json.loads(recorded.out)
    for name, tokens, result in [("prompt", 64, own[0]), ("decode", 100, own[1])]:
        row = recorded.only("subgraphs", session_name="tiny", subgraph_name=name)
        assert row["items"] == 3 * tokens
        assert recorded.rows("ops", subgraph_name=name, layer="blk.1.ffn_down.weight")
        ratio = row["total_us"] * 1000 / sum(result["samples_ns"])
        assert ratio <= 1.005
    assert ratio >= 0.8


# As llama-cpp-python calls it. The two structs pass through as bytes.
BY_CTYPES = """
import ctypes, sys
llama = ctypes.CDLL(sys.argv[1])
class Bytes(ctypes.Structure):
    _fields_ = [("words", ctypes.c_void_p * 64)]
def call(name, result, *arguments):
    function = getattr(llama, "llama_" + name)
    function.restype = result
    return function(*arguments)
class Handle(ctypes.c_void_p):
    pass
model = call("model_load_from_file", Handle, sys.argv[2].encode(),
             call("model_default_params", Bytes))
context = call("init_from_model", Handle, model, call("context_default_params", Bytes))
call("set_n_threads", None, context, 1, 1)
tokens = (ctypes.c_int32 * 5)(1, 2, 3, 4, 5)
for count in [5, 1, 1, 1]:
    assert call("decode", ctypes.c_int32, context,
                call("batch_get_one", Bytes, tokens, count)) == 0
"""


def test_a_library_that_is_called_through_dlsym_still_gives_its_graphs(
    record, runtimes, model
):
    recorded = record(
        sys.executable, "-c", BY_CTYPES, runtimes / "llama/lib/libllama.so", model
    )
    rows = recorded.rows("subgraphs", session_name="tiny")
    assert [(row["subgraph_name"], row["count"], row["items"]) for row in rows] == [
        ("prompt", 1, 5),
        ("decode", 3, 3),
    ]
    assert recorded.rows("ops", layer="blk.0.ffn_up.weight")
