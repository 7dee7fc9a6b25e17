"""Runs models in several ways, and prints stopwatches and checksums as JSON.

    tflite_app.py FACE HAND LOOP [MODULE]

With MODULE, it attaches that to its interpreters, and opens some runs of its own.
"""

import concurrent.futures
import contextlib
import ctypes
import hashlib
import importlib
import json
import shutil
import sys
import time

import numpy as np
import tensorflow as tf

RUNS = 6
face, hand, loop, *module = sys.argv[1:]
profiler = importlib.import_module(module[0]) if module else None
attach = profiler.attach if profiler else lambda model: model
printed = {}


def load(path, name, xnnpack=True, delegates=None):
    kinds = tf.lite.experimental.OpResolverType
    return tf.lite.Interpreter(
        shutil.copy(path, f"{name}.tflite"),
        experimental_delegates=delegates,
        experimental_op_resolver_type=kinds.AUTO
        if xnnpack
        else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )


class StaticDelegate:
    """It claims no node, but a resized input makes the runtime apply all anew."""

    prepare = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)
    fields = (ctypes.c_void_p * 10)(None, ctypes.cast(prepare, ctypes.c_void_p))

    def _get_native_delegate_pointer(self):
        return ctypes.addressof(self.fields)


def fill(interpreter):
    interpreter.allocate_tensors()
    (details,) = interpreter.get_input_details()
    values = np.arange(np.prod(details["shape"]), dtype=np.float32) % 256 / 256
    interpreter.set_tensor(details["index"], values.reshape(details["shape"]))


def run(name, interpreter, before=fill):
    us, results = [], hashlib.sha256()
    for _ in range(RUNS):
        before(interpreter)
        begin = time.perf_counter()
        interpreter.invoke()
        us.append((time.perf_counter() - begin) * 1e6)
        for details in interpreter.get_output_details():
            results.update(interpreter.get_tensor(details["index"]).tobytes())
    nodes = [op["op_name"] for op in interpreter._get_ops_details()]
    printed[name] = {
        "us": us,
        "results": [results.hexdigest(), nodes.count("DELEGATE")],
    }


for suffix, xnnpack in (("", True), ("_builtin", False)):
    pair = {
        name + suffix: attach(attach(load(path, name + suffix, xnnpack)))
        for name, path in (("face", face), ("hand", hand))
    }
    for interpreter in pair.values():
        interpreter.allocate_tensors()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(run, pair, pair.values()))

    interpreter = attach(load(loop, "loop" + suffix, xnnpack))
    results = []
    for rows in ([1], [99], [2, 3]):  # There is no row 99.
        try:
            double = interpreter.get_signature_runner("double")
            results.append(double(x=np.int32(rows))["y"].tolist())
        except RuntimeError as error:
            results.append(str(error))
    for _ in range(RUNS):
        x = np.ones((1, 8), np.float32)
        results.append(interpreter.get_signature_runner("loop")(x=x)["y"].tolist())
    printed["loop" + suffix] = {"results": results}

double = attach(
    load(loop, "static", delegates=[StaticDelegate()])
).get_signature_runner("double")
printed["static"] = {
    "results": [double(x=np.int32(x))["y"].tolist() for x in ([1], [2, 3])]
}

interpreter = attach(load(face, "inner"))
with (
    profiler.Session("own").add_subgraph("main").run()
    if profiler
    else contextlib.nullcontext()
):
    run("inner", interpreter)

late = load(face, "late")
fill(late)
run("late", attach(late), before=lambda _: None)

with open(face, "rb") as file:
    run("tflite", attach(tf.lite.Interpreter(model_content=file.read())))

tf.__version__ = "3.0.0"
run("unknown", attach(load(face, "unknown")))
double = attach(load(loop, "timed")).get_signature_runner("double")
printed["timed"] = {
    "results": [double(x=np.int32(x))["y"].tolist() for x in ([1], [2, 3], [4])]
}

print(json.dumps(printed))
