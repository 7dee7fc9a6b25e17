"""Python imports this as it starts, since `ringtrace record` puts it on PYTHONPATH.

It makes `import ringtrace` work, and patches each runtime once the program has
imported it. Until then it loads nothing. Any Python may read it, 2.7 included, so
it has no annotations and no f-strings.
"""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))

# The packages that hold the MODULES of ringtrace/_runtimes.py.
_RUNTIMES = ("ai_edge_litert", "onnxruntime", "tensorflow", "tflite_runtime", "torch")


def _note(text):
    """As WriteNote in notes.h, for when the package cannot be loaded."""
    try:
        path = os.path.join(os.environ["RINGTRACE_RECORD_FOLDER"], "notes")
        with open(path, "a") as notes:
            notes.write(text.replace("\n", " ") + "\n")
    except Exception:
        pass


def _can_load_extension():
    # Without the GIL there is no stable ABI, and loading it could crash.
    return (
        sys.version_info >= (3, 9)
        and sys.implementation.name == "cpython"
        and "t" not in sys.abiflags
    )


def _folder_with_package():
    """The package lies beside this folder, or in a wheel around it."""
    above = os.path.dirname(os.path.realpath(_FOLDER))
    if os.path.isdir(os.path.join(above, "ringtrace")):
        return above
    return os.path.normpath(os.path.join(above, "../../../.."))


class _Loader:
    """Stands in for a module's loader until the module is run."""

    def __init__(self, loader, finder):
        self._loader = loader
        self._finder = finder

    def __getattr__(self, name):
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module):
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._finder.unfinished.add(name)
        try:
            self._loader.exec_module(module)
        finally:
            self._finder.unfinished.discard(name)
        self._finder.imported(name)


class _Finder:
    def __init__(self):
        self.awaited = set(_RUNTIMES)
        self.unfinished = set()

    def find_spec(self, name, path=None, target=None):
        if name == "ringtrace" and _can_load_extension():
            # Ours and not an installed one, so that it fits the preloaded hooks.
            from importlib.machinery import PathFinder

            return PathFinder.find_spec(name, [_folder_with_package()])
        if name not in self.awaited or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, self)
                return spec
        return None

    def imported(self, name):
        if not _can_load_extension():
            _note(name + " was not profiled: that needs CPython 3.9+, with the GIL")
            return
        try:
            from ringtrace import _runtimes

            self.awaited.update(_runtimes.patch_imported(self.unfinished))
        except Exception as error:
            _note(name + " was not profiled: " + repr(error))


def _install():
    sys.path[:] = [path for path in sys.path if os.path.normpath(path) != _FOLDER]
    # Under a `record` of another `record`, one finder is enough.
    if sys.version_info >= (3, 4) and not any(
        type(finder).__module__ == __name__ for finder in sys.meta_path
    ):
        sys.meta_path.insert(0, _Finder())


def _import_shadowed():
    """Imports the sitecustomize that Python would have found without us."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        # Python 2 has the name only in the message.
        if (getattr(error, "name", None) or str(error).split(" ")[-1]) != __name__:
            raise
    finally:
        # Python expects a module of this name, and 2.7 would clear ours without one.
        sys.modules.setdefault(__name__, ours)


_install()
_import_shadowed()
