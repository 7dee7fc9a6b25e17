"""Runs Silero VAD in each way that Python has.

    onnxruntime_app.py MODEL RUNS

It prints JSON: a stopwatch of each session, a checksum of the results, and what
the sessions say of their profilers.
"""

import json
import pathlib
import queue
import sys
import threading
import time
import zlib

import numpy as np
import onnxruntime

path, runs = sys.argv[1], int(sys.argv[2])
feed = {
    "input": np.linspace(-1, 1, 576, dtype=np.float32).reshape(1, 576),
    "state": np.zeros((2, 1, 128), np.float32),
    "sr": np.array(16000, np.int64),
}
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 2
options.add_session_config_entry("session.intra_op.allow_spinning", "0")


def plain(session):
    return session.run(None, feed)[0]


def with_values(session):
    values = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
        for name, array in feed.items()
    }
    return session.run_with_ort_values(None, values)[0].numpy()


def with_binding(session):
    binding = session.io_binding()
    for name, array in feed.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("output")
    session.run_with_iobinding(binding, run_options=onnxruntime.RunOptions())
    return binding.copy_outputs_to_cpu()[0]


def asynchronous(session):
    results = queue.SimpleQueue()
    session.run_async(None, feed, lambda out, to, error: to.put(out[0]), results)
    return results.get()


def work(number, ways):
    for run in range(runs):
        begin = time.perf_counter()
        result = ways[run % len(ways)](sessions[number])
        stopwatch_us[number] += (time.perf_counter() - begin) * 1e6
        checksums[number] = zlib.crc32(result.tobytes(), checksums[number])


cpu = ["CPUExecutionProvider"]
sessions = [
    onnxruntime.InferenceSession(model, options, providers=cpu)
    for model in (path, pathlib.Path(path).read_bytes())
]
stopwatch_us, checksums = [0, 0], [0, 0]
other = threading.Thread(
    target=work, args=(1, [with_values, with_binding, asynchronous])
)
other.start()
work(0, [plain])
other.join()
try:
    sessions[0].run(None, {})
except ValueError as error:
    refusal = str(error)
unchanged = [
    checksums,
    refusal,
    options.enable_profiling,
    sessions[0].get_session_options().enable_profiling,
    sessions[0].get_session_options().profile_file_prefix,
    sessions[0].get_session_options().intra_op_num_threads,
    sessions[0].get_profiling_start_time_ns(),
    sessions[0].end_profiling(),
]
print(json.dumps({"stopwatch_us": stopwatch_us, "unchanged": unchanged}))
