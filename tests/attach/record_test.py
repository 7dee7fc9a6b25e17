"""What holds for any runtime, shown with a ggml of one function."""

import re
import shutil
import sys

import pytest

RUNTIME = """
int ggml_backend_sched_graph_compute(void* scheduler, void* graph) { return COPY; }
"""
DECLARATION = "int ggml_backend_sched_graph_compute(void*, void*);\n"
USER = (
    DECLARATION
    + """
static int scheduler;
int Infer(void) { return ggml_backend_sched_graph_compute(&scheduler, 0); }
"""
)
MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int Infer(void);
int main(int argc, char** argv) {
  for (int i = 0; i < atoi(argv[1]); ++i) Infer();
  if (argc > 2 && fork() == 0) exit(Infer());
  wait(0);
  return printf("%d\\n", Infer()), 5;
}
"""
LOADER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  int (*infer[2])(void);
  for (int i = 0; i < 2; ++i) infer[i] = dlsym(dlopen(argv[i + 1], RTLD_NOW), "Infer");
  for (int i = 0; i < 4; ++i) printf("%d", infer[i % 2]());
  return dlerror() != 0;
}
"""


@pytest.fixture
def build(run, tmp_path):
    def call(name, source, *flags):
        (tmp_path / "source.c").write_text(source)
        shared = ["-shared", "-fPIC"] if name.endswith(".so") else []
        done = run("cc", *shared, "source.c", *flags, "-o", name)
        assert done.returncode == 0, done.stderr
        return tmp_path / name

    return call


@pytest.fixture
def app(build):
    return build("app", USER + MAIN, build("libone.so", RUNTIME, "-DCOPY=1"))


def test_an_unknown_version_gets_runs_and_a_note(record, app):
    recorded = record(app, 9, status=5)
    assert recorded.out == "1\n"
    session = recorded.only("sessions")
    assert (session["count"], session["detailed_runs"]) == (10, 0)
    assert "a version that ringtrace does not know" in recorded.err


def test_the_programs_stderr_gets_no_note(record, app, tmp_path):
    record("sh", "-c", f"{app} 1 2>log", status=5)
    assert (tmp_path / "log").read_text() == ""


def test_a_flag_turns_attaching_off(record, app):
    recorded = record(app, 1, flags=["--no-attach"], status=5)
    assert not recorded.report
    assert "looks for" not in recorded.err


def test_a_static_runtime_gets_advice(record, build):
    recorded = record(build("app", RUNTIME + USER + MAIN, "-DCOPY=2"), 1, status=5)
    assert recorded.out == "2\n"
    assert "looks for llama.cpp" in recorded.err
    assert "linked statically" in recorded.err


def test_each_plugin_reaches_its_own_copy_of_the_runtime(record, build):
    plugins = [
        build(
            f"plugin{copy}.so", USER, build(f"lib{copy}.so", RUNTIME, f"-DCOPY={copy}")
        )
        for copy in (1, 2)
    ]
    recorded = record(build("loader", LOADER, "-ldl"), *plugins)
    assert recorded.out == "1212"
    assert [row["count"] for row in recorded.report["sessions"]] == [2, 2]


def test_each_process_has_its_own_files_and_one_summary(
    run, command, report, app, tmp_path
):
    done = run(command, "record", "--", "sh", "-c", f"{app} 3; {app} 6 fork")
    timelines = sorted(tmp_path.glob("trace*.chrome.json"))
    assert len(timelines) == 3
    assert report("trace.chrome.json")["sessions"][0]["count"] == 4
    sessions = report(*timelines)["sessions"]
    assert sorted(row["count"] for row in sessions) == [1, 4, 7]
    assert done.stderr.count("Sessions") == 1
    for row in sessions:
        assert f" {row['pid']} " in done.stderr


def test_a_process_without_a_runtime_loads_one_small_library(record):
    def libraries(**flags):
        maps = record("cat", "/proc/self/maps", **flags).out
        return {word.rsplit("/")[-1] for word in maps.split() if ".so" in word}

    assert libraries() - libraries(flags=["--no-attach"]) == {"libringtrace_preload.so"}


def test_a_program_with_address_sanitizer_starts(record, build):
    runtime = build("libone.so", RUNTIME, "-DCOPY=1")
    app = build("app", USER + MAIN, runtime, "-fsanitize=address")
    assert record(app, 1, status=5).only("sessions")["count"] == 2


def test_the_libraries_may_lie_in_a_path_with_a_space(
    run, command, report, app, tmp_path
):
    preload = run(command, "record", "--", "printenv", "LD_PRELOAD").stdout.strip()
    prefix = tmp_path / "my tools"
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(command, prefix / "bin/ringtrace")
    (prefix / "attach").symlink_to(preload.rsplit("/", 1)[0])
    done = run(prefix / "bin/ringtrace", "record", "--", app, 2)
    assert "ERROR" not in done.stderr
    assert report("trace.chrome.json")["sessions"][0]["count"] == 3


def test_every_function_that_is_wrapped_has_its_hook(run, command):
    preload = run(command, "record", "--", "printenv", "LD_PRELOAD").stdout.strip()
    wanted = set(re.findall(r"ringtrace_hook_\w+", run("strings", preload).stdout))
    exports = run("nm", "-D", preload.replace("_preload.so", "_attach.so")).stdout
    assert len(wanted) > 20
    assert wanted == set(re.findall(r" T (ringtrace_hook_\w+)", exports))


STARTS_LATE = """
import ctypes, sys, ringtrace
infer = ctypes.CDLL(sys.argv[1]).Infer
infer()
ringtrace.start(output="own", formats="capture")
infer(), infer()
try:
    ringtrace.start(output="again")
except ringtrace.Error as error:
    print(error)
"""


def test_the_programs_own_start_works_after_a_model_has_run(record, report, build):
    plugin = build("plugin.so", USER, build("libone.so", RUNTIME, "-DCOPY=1"))
    recorded = record(sys.executable, "-c", STARTS_LATE, plugin)
    assert "already recording" in recorded.out
    assert recorded.only("sessions")["count"] == 1
    assert report("own.rtrace")["sessions"][0]["count"] == 2


RELOADER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  for (int i = 0; i < 40; ++i) {
    void* plugin = dlopen(argv[1 + i / 2 % 2], RTLD_NOW);
    int (*infer)(void) = dlsym(plugin, "Infer");
    printf("%d", infer());
    dlclose(plugin);
  }
}
"""


def test_a_plugin_in_a_closed_ones_place_reaches_its_own_runtime(record, build):
    plugins = [
        build(
            f"plugin{copy}.so", USER, build(f"lib{copy}.so", RUNTIME, f"-DCOPY={copy}")
        )
        for copy in (1, 2)
    ]
    assert record(build("loader", RELOADER, "-ldl"), *plugins).out == "1122" * 10


EAGER = (
    DECLARATION
    + """
#include <unistd.h>
static int scheduler;
__attribute__((constructor)) static void Load(void) {
  usleep(5000);
  ggml_backend_sched_graph_compute(&scheduler, 0);
}
"""
)
RACER = """
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static void* Run(void* unused) { return Infer(), unused; }
int main(int argc, char** argv) {
  for (int us = 0; us < 4000; us += 200) {
    if (fork() == 0) {
      pthread_t thread;
      alarm(20);
      pthread_create(&thread, 0, Run, 0);
      usleep(us);
      dlopen(argv[1], RTLD_NOW);
      return pthread_join(thread, 0);
    }
    int status;
    if (wait(&status) < 0 || status != 0) return 1;
  }
}
"""


def test_a_constructor_may_run_a_model_during_another_threads_first(record, build):
    runtime = build("libone.so", RUNTIME, "-DCOPY=1")
    plugin = build("plugin.so", EAGER, runtime)
    record(build("app", USER + RACER, runtime, "-ldl", "-pthread"), plugin)


OLD_TFLITE = """
int _ZN6tflite11Interpreter6InvokeEv(void* object) { return 0; }
void* _ZN6tflite11InterpreterD1Ev(void* object) { return object; }
"""
DESTROYS = """
int _ZN6tflite11Interpreter6InvokeEv(void*);
void* _ZN6tflite11InterpreterD1Ev(void*);
int main(int argc, char** argv) {
  _ZN6tflite11Interpreter6InvokeEv(argv);
  return _ZN6tflite11InterpreterD1Ev(argv) != argv;
}
"""


def test_a_destructor_returns_its_object_as_on_armv7(record, build):
    record(build("app", DESTROYS, build("libone.so", OLD_TFLITE)))
