"""Uses the C interface of a library, as a program that is linked with it does."""

import ctypes
import sys
import time

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)


def call(name, *arguments, result=ctypes.c_void_p):
    function = getattr(ctypes.CDLL(None), "TfLite" + name)
    function.restype = result
    value = function(*arguments)
    return ctypes.c_void_p(value) if result is ctypes.c_void_p else value


model = call("ModelCreateFromFile", b"models/kws.tflite")
interpreter = call("InterpreterCreate", model, None)
call("ModelDelete", model)
runner = call("InterpreterGetSignatureRunner", interpreter, b"encode")
begin = time.perf_counter()
for _ in range(5):
    assert call("InterpreterInvoke", interpreter, result=ctypes.c_int) == 0
for _ in range(2):
    assert call("SignatureRunnerInvoke", runner, result=ctypes.c_int) == 7
print((time.perf_counter() - begin) * 1e6)
call("SignatureRunnerDelete", runner)
call("InterpreterDelete", interpreter)
