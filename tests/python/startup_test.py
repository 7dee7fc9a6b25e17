"""What `ringtrace record` does to a Python program."""

import importlib
import pathlib
import shutil

import pytest

import ringtrace

STATE = """
    import sys
    print(sys.path, sorted(set(sys.modules) - {"sitecustomize"}))
    print("libringtrace.so" in open("/proc/self/maps").read())
"""


def test_a_program_without_a_runtime_sees_no_change(python):
    assert python(STATE).stdout == python(STATE, record=False, PYTHONPATH="").stdout


def test_the_shadowed_sitecustomize_runs_once_and_keeps_its_name(python, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("print('theirs'); answer = 42")
    script = "import sitecustomize, ringtrace; print(sitecustomize.answer)"
    assert python(script, PYTHONPATH=tmp_path / "site").stdout == "theirs\n42\n"


def test_an_error_in_the_shadowed_sitecustomize_is_still_reported(python, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import absent_module")
    assert "absent_module" in python("pass", PYTHONPATH=tmp_path / "site").stderr


def test_an_installed_package_does_not_make_a_second_recording(
    python, recorded, tmp_path
):
    package = pathlib.Path(ringtrace.__file__).parent
    shutil.copytree(package, tmp_path / "site/ringtrace")
    done = python(
        """
        import ringtrace
        with ringtrace.scope("frame"):
            maps = open("/proc/self/maps").read().split()
        print(len({word for word in maps if "/libringtrace.so" in word}))
        """,
        PYTHONPATH=tmp_path / "site",
    )
    assert done.stdout == "1\n"
    assert [row["count"] for row in recorded("scopes")] == [1]


def test_a_runtime_that_cannot_be_patched_still_works(python, tmp_path):
    (tmp_path / "torch.py").write_text("__version__ = '0.1'")
    done = python(
        """
        import importlib.util, sys
        assert importlib.util.find_spec("torch") and "ringtrace" not in sys.modules
        import torch
        loader = torch.__loader__
        print(type(loader).__name__, torch.__spec__.loader is loader)
        """
    )
    assert done.stdout == "SourceFileLoader True\n"
    assert "PyTorch 0.1 was not profiled" in done.stderr


def test_the_startup_file_waits_for_each_runtime_that_we_patch(python):
    awaited = python("import sys; print(*sys.meta_path[0].awaited)").stdout.split()
    for name in ("_onnxruntime", "_tflite", "_torch"):
        for module in importlib.import_module(f"ringtrace.{name}").MODULES:
            assert module.partition(".")[0] in awaited


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_of_multiprocessing_leave_whole_files(python, recorded, method):
    python(
        f"""
        import multiprocessing, ringtrace

        @ringtrace.scope("work")
        def work():
            pass

        if __name__ == "__main__":
            work()
            context = multiprocessing.get_context("{method}")
            workers = [context.Process(target=work) for _ in range(2)]
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()
        """
    )
    assert sum(row["count"] for row in recorded("scopes")) == 3
    assert recorded("notes") == []


def test_os_exit_keeps_its_status_and_can_be_pickled(python, recorded):
    python(
        """
        import os, pickle, ringtrace
        with ringtrace.scope("last"):
            pass
        pickle.loads(pickle.dumps(os._exit))(5)
        """,
        status=5,
    )
    assert [row["name"] for row in recorded("scopes")] == ["last"]


def test_a_program_may_end_while_its_threads_record_and_wait(python):
    python(
        """
        import ringtrace, threading
        ringtrace.start(output="trace", formats="markdown")
        going = threading.Barrier(4)

        def work(wait):
            going.wait()
            while True:
                with ringtrace.scope("work"):
                    wait()

        for wait in (ringtrace.flush, ringtrace.snapshot, ringtrace.resume):
            threading.Thread(target=work, args=[wait], daemon=True).start()
        going.wait()
        ringtrace.flush()
        """,
        record=False,
    )
