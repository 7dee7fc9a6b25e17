"""Writes a model with a loop and two signatures, without importing TensorFlow.

"loop" multiplies its 1 x 8 input by a matrix three times, in subgraph 2, under the
condition in subgraph 1. "double" is subgraph 3, which looks up rows and doubles them.
"""

import flatbuffers
import numpy as np

FLOAT32, INT32, BOOL = 0, 2, 6
ADD, FULLY_CONNECTED, GATHER, LESS, WHILE = 0, 9, 36, 58, 119
_CODES = [ADD, FULLY_CONNECTED, GATHER, LESS, WHILE]
_WHILE_OPTIONS = 93


def write(path):
    builder = flatbuffers.Builder()
    text = builder.CreateString

    def table(offsets=(), ints=(), small=()):
        """Each argument has pairs of a field's number and its value."""
        builder.StartObject(8)
        for field, value in offsets:
            builder.PrependUOffsetTRelativeSlot(field, value, 0)
        for field, value in ints:
            builder.PrependInt32Slot(field, value, 0)
        for field, value in small:
            builder.PrependInt8Slot(field, value, 0)
        return builder.EndObject()

    def tables(offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def numbers(values):
        return builder.CreateNumpyVector(np.array(values, np.int32))

    buffers = [table()]

    def tensor(name, shape, kind=FLOAT32, value=None):
        if value is not None:
            data = np.array(value, np.float32 if kind == FLOAT32 else np.int32)
            buffers.append(table([(0, builder.CreateByteVector(data.tobytes()))]))
        buffer = 0 if value is None else len(buffers) - 1
        return table([(0, numbers(shape)), (3, text(name))], [(2, buffer)], [(1, kind)])

    def op(code, inputs, outputs):
        offsets = [(1, numbers(inputs)), (2, numbers(outputs))]
        if code == WHILE:
            offsets.append((4, table(ints=[(0, 1), (1, 2)])))
        options = _WHILE_OPTIONS if code == WHILE else 0
        return table(offsets, [(0, _CODES.index(code))], [(3, options)])

    def graph(tensors, inputs, outputs, ops):
        parts = [tables(tensors), numbers(inputs), numbers(outputs), tables(ops)]
        return table(enumerate(parts))

    def signature(key, subgraph, output):
        x, y = (
            tables([table([(0, text(name))], [(1, index)])])
            for name, index in (("x", 0), ("y", output))
        )
        return table([(0, x), (1, y), (2, text(key))], [(4, subgraph)])

    def row(name):
        return tensor(name, [1, 8])

    def count(name, value=None):
        return tensor(name, [1], INT32, value)

    weights = np.arange(64).reshape(8, 8) / 100
    one, matrix = count("one", [1]), tensor("weights", [8, 8], value=weights)
    graphs = [
        graph(
            [row("x"), count("zero", [0]), row("Identity"), count("turns")],
            [0],
            [2],
            [op(WHILE, [0, 1], [2, 3])],
        ),
        graph(
            [row("x"), count("i"), count("three", [3]), tensor("go_on", [1], BOOL)],
            [0, 1],
            [3],
            [op(LESS, [1, 2], [3])],
        ),
        graph(
            [row("x"), count("i"), row("product"), count("next"), one, matrix],
            [0, 1],
            [2, 3],
            [op(FULLY_CONNECTED, [0, 5, -1], [2]), op(ADD, [1, 4], [3])],
        ),
        graph(
            [
                count("x"),
                tensor("table", [8, 8], value=weights),
                row("rows"),
                row("twice"),
            ],
            [0],
            [3],
            [op(GATHER, [1, 0], [2]), op(ADD, [2, 2], [3])],
        ),
    ]
    codes = [table(ints=[(2, 1), (3, code)], small=[(0, code)]) for code in _CODES]
    signatures = [signature("loop", 0, 2), signature("double", 3, 3)]
    parts = {1: codes, 2: graphs, 4: buffers, 7: signatures}
    model = table([(field, tables(part)) for field, part in parts.items()], [(0, 3)])
    builder.Finish(model, b"TFL3")
    path.write_bytes(builder.Output())
