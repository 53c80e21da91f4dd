"""Writes a Python process's live bytes by stack, and what holds them, for `heapsoak explain`.

Python imports this by itself, since its folder is first on PYTHONPATH.
"""

from __future__ import annotations

import _signal  # type: ignore[import]
import _thread
import _tracemalloc
import ast
import collections
import functools
import gc
import importlib.machinery
import importlib.util
import operator
import os
import sys
import sysconfig
import time
import tracemalloc
from typing import Callable, Tuple

import heapsoak_holders

HEAPSOAK_OWN = True
Stack = Tuple[Tuple[str, int], ...]  # a file and a line for each frame, the innermost first

# Enough to get from the standard library back to the program. Each frame makes an allocation dearer.
FRAMES = 8
LEAST_LISTED_BYTES = 512
OWN_FILES = (__file__, heapsoak_holders.__file__)
LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib"))


def is_of_library(file: str) -> bool:
    return file.startswith(("<frozen ", *LIBRARIES)) or "/site-packages/" in file or "/dist-packages/" in file


@functools.lru_cache(maxsize=None)
def functions_in(file: str) -> list[tuple[int, int, str]]:
    """The first line, the last line and the name of each, the outer ones first."""
    try:
        with open(file, "rb") as source:
            tree = ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return []
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    found = [node for node in ast.walk(tree) if isinstance(node, kinds)]
    return [(node.lineno, node.end_lineno or node.lineno, node.name) for node in found]


@functools.lru_cache(maxsize=None)
def name_of(file: str, line: int) -> str:
    """A library goes by its module. Parsing all of a framework's files while tracing would take minutes."""
    if is_of_library(file):
        around = [os.path.splitext(os.path.basename(file))[0]]
    else:
        around = [name for first, last, name in functions_in(file) if first <= line <= last]
    text = f"{around[-1] if around else '<module>'} ({os.path.basename(file)}:{line})"
    return " ".join(text.split())


def bytes_by_stack() -> dict[Stack, int]:
    """From the bare traces, since a Snapshot makes objects for each, and those would be traced too."""
    if gc.isenabled() and gc.get_threshold()[0] > 0:
        gc.collect()
    stacks: dict[Stack, int] = {}
    # This counts in C. A loop here would wait its turn behind the program's threads.
    alike = collections.Counter(map(operator.itemgetter(1, 2), _tracemalloc._get_traces()))
    for (size, stack), count in alike.items():
        stacks[stack] = stacks.get(stack, 0) + size * count
    return stacks


@functools.lru_cache(maxsize=None)
def frames_of(stack: Stack) -> str:
    """They start at the program's own innermost line, if it has one. Imports have none."""
    if any(file in OWN_FILES or file.startswith("<frozen importlib") for file, _ in stack):
        return ""
    own = next((at for at, (file, _) in enumerate(stack) if not is_of_library(file)), 0)
    return "\t".join(name_of(*frame) for frame in stack[own:])


def lines_of_profile() -> list[str]:
    large = ((stack, size) for stack, size in bytes_by_stack().items() if size >= LEAST_LISTED_BYTES)
    return [f"{size}\t{frames_of(stack)}\n" for stack, size in large if frames_of(stack)]


def lines_of_walk(meanwhile: Callable[[], None]) -> list[str]:
    """Whatever an odd object makes of it, the program's output must not show that."""
    try:
        return heapsoak_holders.lines_of_walk(is_of_library, meanwhile)
    except Exception:
        return []


def replace_file(path: str, lines: list[str]) -> None:
    with open(f"{path}.new", "w", encoding="utf-8", errors="replace") as file:
        file.writelines(lines)
    os.replace(f"{path}.new", path)


class Writer:
    """A thread that is not of `threading`, which a program may wait for, count or patch."""

    def __init__(self, folder: str, interval: float) -> None:
        self.folder = folder
        self.interval = interval
        self.born = time.monotonic()
        self.due = self.born + interval
        self.next_walk = self.born + 9 * interval
        self.is_off = False
        self.start()

    def start(self) -> None:
        """It must take no signal."""
        if self.is_off:
            return
        self.task = 0
        self.stop_asked = _thread.allocate_lock()
        self.stop_asked.acquire()
        blocked = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            _thread.start_new_thread(self.write_until_stopped, ())
        except RuntimeError:
            self.task = -1
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, blocked)

    def write_profile_if_due(self) -> None:
        """Also during a walk, which can take so long that the heap would seem level."""
        start = time.monotonic()
        if start >= self.due:
            replace_file(os.path.join(self.folder, str(os.getpid())), lines_of_profile())
            self.due = time.monotonic() + max(self.interval, 2 * (time.monotonic() - start))

    def write_until_stopped(self) -> None:
        self.task = _thread.get_native_id()
        path = os.path.join(self.folder, f"{os.getpid()}.holders")
        while tracemalloc.is_tracing() and not self.stop_asked.acquire(
            timeout=max(0.0, self.due - time.monotonic())
        ):
            try:
                self.write_profile_if_due()
                start = time.monotonic()
                if start >= self.next_walk:
                    self.next_walk = start + (start - self.born) / 2
                    replace_file(path, [f"{start}\n", *lines_of_walk(self.write_profile_if_due)])
            except (OSError, RuntimeError):
                return

    def stop(self) -> None:
        self.stop_asked.release()
        while self.task == 0 or os.path.exists(f"/proc/self/task/{self.task}"):
            time.sleep(0.001)

    def audit(self, event: str, arguments: tuple[object, ...]) -> None:
        """The same calls through ctypes cannot be wrapped, so the thread ends for good."""
        if event == "ctypes.dlsym" and arguments[1] in ("unshare", "setns") and not self.is_off:
            self.is_off = True
            self.stop()

    def end_for(self, call: Callable[..., object]) -> Callable[..., object]:
        """For a call that fails, or warns, in a process that has a second thread."""

        @functools.wraps(call)
        def alone(*arguments: object, **named: object) -> object:
            # With threads of its own the program sees the same bare.
            if _thread._count() > 1 or not self.stop_asked.locked():
                return call(*arguments, **named)
            before = os.getpid()
            self.stop()
            try:
                return call(*arguments, **named)
            finally:
                if os.getpid() == before:
                    self.start()

        return alone


def start_tracing() -> None:
    """Without heapsoak's library, or without ctypes to reach it, every block is traced."""
    try:
        import ctypes

        library = ctypes.PyDLL(None)
        before, after = library.heapsoak_before_tracemalloc, library.heapsoak_after_tracemalloc
    except (ImportError, AttributeError):
        tracemalloc.start(FRAMES)
        return
    before()
    tracemalloc.start(FRAMES)
    after()


def run_hidden_customization() -> None:
    """The system or the program may have a module of this name too."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__)
    if spec is not None and spec.loader is not None:
        module = importlib.util.module_from_spec(spec)
        sys.modules[__name__] = module
        spec.loader.exec_module(module)


if "HEAPSOAK_PROFILE_FOLDER" in os.environ:
    if not tracemalloc.is_tracing():
        start_tracing()
    writer = Writer(os.environ["HEAPSOAK_PROFILE_FOLDER"], float(os.environ["HEAPSOAK_PROFILE_EVERY"]))
    os.register_at_fork(after_in_child=writer.start)
    sys.addaudithook(writer.audit)
    for each in ("fork", "forkpty", "unshare", "setns"):
        if hasattr(os, each):
            setattr(os, each, writer.end_for(getattr(os, each)))
run_hidden_customization()
