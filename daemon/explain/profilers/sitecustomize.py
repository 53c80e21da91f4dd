"""Writes a Python process's live bytes by stack, now and then, for `heapsoak explain`.

Python imports this by itself, since its folder is first on PYTHONPATH.
"""

from __future__ import annotations

import _signal
import _thread
import _tracemalloc
import ast
import functools
import gc
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
import time
import tracemalloc
from typing import Tuple

Stack = Tuple[Tuple[str, int], ...]  # a file and a line for each frame, the innermost first

# Enough to get from the standard library back to the program. Each frame makes an allocation dearer.
FRAMES = 8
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
    gc.collect()
    stacks: dict[Stack, int] = {}
    for trace in _tracemalloc._get_traces():
        stack = tuple(trace[2])
        stacks[stack] = stacks.get(stack, 0) + trace[1]
    return stacks


def lines_of_profile() -> list[str]:
    """A stack starts at the program's own innermost line, if it has one. Imports are left out."""
    lines = []
    for stack, size in bytes_by_stack().items():
        if any(file == __file__ or file.startswith("<frozen importlib") for file, _ in stack):
            continue
        own = next((at for at, (file, _) in enumerate(stack) if not is_of_library(file)), 0)
        lines.append("\t".join([str(size), *(name_of(*frame) for frame in stack[own:])]) + "\n")
    return lines


def write_for_ever(folder: str, interval: float) -> None:
    path = os.path.join(folder, str(os.getpid()))
    took = 0.0
    while tracemalloc.is_tracing():
        time.sleep(max(interval, 2 * took))
        start = time.monotonic()
        try:
            with open(path + ".new", "w", encoding="utf-8", errors="replace") as file:
                file.writelines(lines_of_profile())
            os.replace(path + ".new", path)
        except (OSError, RuntimeError):
            return
        took = time.monotonic() - start


def start_writing() -> None:
    """Not through `threading`, which a program may wait for, count or patch. It must take no signal."""
    arguments = (os.environ["HEAPSOAK_PROFILE_FOLDER"], float(os.environ["HEAPSOAK_PROFILE_EVERY"]))
    blocked = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
    try:
        _thread.start_new_thread(write_for_ever, arguments)
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, blocked)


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
    tracemalloc.start(FRAMES)
    start_writing()
    os.register_at_fork(after_in_child=start_writing)
run_hidden_customization()
