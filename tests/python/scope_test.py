import asyncio
import contextlib
import inspect
import sys
import threading
import time

import pytest

import ringtrace

PAUSE_S = 0.02


class Stopwatch:
    """Bounds a span from outside and from inside, so that no load can fail a test."""

    def __init__(self):
        self.inner, self.outer = [], []

    @contextlib.contextmanager
    def _time(self, into):
        begin = time.monotonic_ns()
        yield
        into.append((time.monotonic_ns() - begin) / 1000)

    def inside(self):
        return self._time(self.inner)

    def outside(self):
        return self._time(self.outer)

    def check(self, row):
        clocks = 20  # Microseconds by which the two clocks may differ.
        assert row["count"] == len(self.inner)
        assert max(self.inner) - clocks <= row["max_us"] <= max(self.outer) + clocks
        assert sum(self.inner) - clocks <= row["total_us"] <= sum(self.outer) + clocks


def test_a_scope_ends_at_an_exception_and_lets_it_pass(recording):
    watch = Stopwatch()
    with watch.outside(), pytest.raises(KeyError), ringtrace.scope("frame"):
        with watch.inside():
            time.sleep(PAUSE_S)
        raise KeyError
    watch.check(recording.only("scope", name="frame"))


def test_a_shared_scope_nests_under_recursion(recording):
    shared, watch = ringtrace.scope("level"), Stopwatch()

    def descend(depth):
        with watch.outside(), shared, watch.inside():
            time.sleep(PAUSE_S / 4)
            if depth:
                descend(depth - 1)
            time.sleep(PAUSE_S / 4)

    descend(3)
    row = recording.only("scope")
    watch.check(row)
    assert row["self_us"] == pytest.approx(row["max_us"])


# In the next three, the span that begins first also ends first. Were each exit given
# to the latest entry, one span would cover both, and be longer than either.


def test_threads_share_a_scope(recording):
    shared, watch = ringtrace.scope("work"), Stopwatch()
    entered = [threading.Event(), threading.Event()]

    def first():
        with watch.outside(), shared, watch.inside():
            entered[0].set()
            entered[1].wait()

    thread = threading.Thread(target=first)
    thread.start()
    entered[0].wait()
    time.sleep(PAUSE_S)
    with watch.outside(), shared, watch.inside():
        entered[1].set()
        thread.join()
        time.sleep(PAUSE_S)
    watch.check(recording.only("scope"))


@pytest.mark.parametrize("way", ["with", "exit stack", "decorator"])
def test_tasks_share_a_scope(recording, way):
    shared, watch = ringtrace.scope("request"), Stopwatch()

    async def wait(entered, leave):
        with watch.inside():
            entered.set()
            await leave.wait()

    async def request(*events):
        with watch.outside():
            if way == "with":
                with shared:
                    await wait(*events)
            elif way == "exit stack":
                with contextlib.ExitStack() as stack:
                    stack.enter_context(shared)
                    await wait(*events)
            else:
                await shared(wait)(*events)

    async def main():
        tasks = []
        for _ in range(3):
            entered, leave = asyncio.Event(), asyncio.Event()
            tasks.append((asyncio.create_task(request(entered, leave)), leave))
            await entered.wait()
            time.sleep(PAUSE_S)
        for task, leave in tasks:
            leave.set()
            await task
            time.sleep(PAUSE_S)

    asyncio.run(main())
    watch.check(recording.only("scope"))


def test_generators_share_a_scope_and_may_end_on_another_thread(recording):
    shared, watch = ringtrace.scope("stream"), Stopwatch()

    def stream():
        with watch.outside(), shared, watch.inside():
            yield

    streams = [stream(), stream()]
    for each in streams:
        next(each)
        time.sleep(PAUSE_S)
    for each in streams:
        thread = threading.Thread(target=list, args=[each])
        thread.start()
        thread.join()
        time.sleep(PAUSE_S)
    watch.check(recording.only("scope"))


def test_a_decorated_function_is_the_same_to_its_callers(recording):
    class Camera:
        @ringtrace.scope("grab")
        def grab(self, count: int, *, raw=False):
            """Its text."""
            return self, count, raw

        @ringtrace.scope("make")
        @classmethod
        def make(cls):
            return cls()

        @ringtrace.scope
        @staticmethod
        def kind():
            return "usb"

    camera = Camera.make()
    assert camera.grab(2, raw=True) == (camera, 2, True)
    assert camera.kind() == "usb"
    assert Camera.grab.__doc__ == "Its text."
    assert str(inspect.signature(camera.grab)) == "(count: int, *, raw=False)"
    names = {row["name"] for row in recording.rows("scope", count=1)}
    assert names == {"grab", "make", Camera.kind.__qualname__}


def test_a_decorated_generator_is_timed_only_while_it_works(recording):
    watch, seen = Stopwatch(), []

    @ringtrace.scope("tokens")
    def tokens():
        with watch.inside():
            time.sleep(PAUSE_S)
        try:
            sent = yield 1
            with watch.inside():
                seen.append(sent)
            yield 2
        except KeyError:
            with watch.inside():
                return "end"

    assert inspect.isgeneratorfunction(tokens)
    stream = tokens()
    with watch.outside():
        assert next(stream) == 1
    time.sleep(PAUSE_S)
    with watch.outside():
        assert stream.send("sent") == 2
    with watch.outside(), pytest.raises(StopIteration, match="end"):
        stream.throw(KeyError())
    assert seen == ["sent"]
    watch.check(recording.only("scope"))


def test_a_decorated_async_generator_is_closed_with_its_wrapper(recording):
    closed = []

    @ringtrace.scope("tokens")
    async def tokens():
        try:
            yield (yield 1)
        finally:
            await asyncio.sleep(0)
            closed.append(True)

    async def main():
        stream = tokens()
        assert [await stream.asend(None), await stream.asend(2)] == [1, 2]
        await stream.aclose()
        assert closed == [True]

    assert inspect.isasyncgenfunction(tokens)
    asyncio.run(main())
    assert recording.only("scope")["count"] == 2


@pytest.mark.parametrize(
    ("name", "shown"),
    [("帧 🙂", "帧 🙂"), ('a"b\\\n', 'a"b\\\n'), ("file\udc80", "file\\udc80")],
)
def test_any_name_stays_text(recording, name, shown):
    with ringtrace.scope(name):
        pass
    assert recording.only("scope")["name"] == shown
    assert [row["name"] for row in recording.report("scopes")] == [shown]


@pytest.mark.parametrize(
    "call",
    [
        lambda: ringtrace.scope(b"frame"),
        lambda: ringtrace.scope(None),
        lambda: ringtrace.scope("frame")(3),
        lambda: ringtrace.scope("frame")(Stopwatch),
        lambda: ringtrace.scope("frame")(),
        lambda: ringtrace.Scope(),
        lambda: ringtrace.counter("queue", "3"),
        lambda: ringtrace.instant(3),
    ],
)
def test_a_wrong_type_is_refused(call):
    with pytest.raises(TypeError):
        call()


def test_no_reference_is_lost_or_kept(recording):
    name = "".join(["fra", "me"])
    graph = ringtrace.Session(name).add_subgraph(name)
    op = graph.add_op(name)

    def counts():
        for _ in range(1000):
            with ringtrace.scope(name), graph.run(1) as run, run.op(op):
                ringtrace.counter(name, 1)
                ringtrace.instant(name)
        return [sys.getrefcount(each) for each in (None, name, op, ringtrace.Scope)]

    assert counts() == pytest.approx(counts(), abs=100)


def test_a_shared_scope_lets_an_interrupt_through(recording, monkeypatch):
    def interrupted():
        raise KeyboardInterrupt

    scope = ringtrace.scope("shared")
    with scope:
        with pytest.raises(KeyboardInterrupt), scope:
            monkeypatch.setattr(asyncio, "current_task", interrupted)
        with pytest.raises(KeyboardInterrupt), scope:
            pytest.fail("the interrupt was lost")
    assert recording.only("scope")["count"] == 2


def test_a_hooks_run_ends_when_an_interrupt_drops_it(recording):
    graph = ringtrace.Session("model").add_subgraph("main")
    ringtrace._native.new_run_classes().new_paced_graph(graph._handle).begin()
    assert not ringtrace._native.is_in_run()
