"""Walks a Python process's heap from its names, each object belonging to the shortest path to it."""

from __future__ import annotations

import gc
import sys
from collections import deque
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable, Iterator, cast

ANY_ELEMENT = "[…]"
MOST_STEPS = 12
LEAST_LISTED_BYTES = 4096
# These are reached by their own names, or lead everywhere.
NOT_FOLLOWED = (ModuleType, CodeType, FrameType)


class Path:
    __slots__ = ("step", "depth", "size", "objects", "further")

    def __init__(self, step: str, depth: int) -> None:
        self.step = step
        self.depth = depth
        self.size = 0
        self.objects = 0
        self.further: dict[str, Path] = {}

    def then(self, step: str) -> Path:
        """A chain of like steps, as in a linked list, is one."""
        if not step or self.depth == MOST_STEPS or (step == self.step and step != ANY_ELEMENT):
            return self
        if step not in self.further:
            self.further[step] = Path(step, self.depth + 1)
        return self.further[step]

    def add_lines(self, before: str, lines: list[str]) -> int:
        steps = f"{before}\t{self.step}"
        size = self.size + sum(each.add_lines(steps, lines) for each in self.further.values())
        if size >= LEAST_LISTED_BYTES:
            lines.append(f"{size}\t{self.objects}{steps}\n")
        return size


def own_field(kind: object, name: str) -> Any:
    """A metaclass may have put code of its own in the way."""
    return vars(type)[name].__get__(kind)


def attributes_of(value: object) -> dict[str, object]:
    """Without running any of the program's own code."""
    kind = type(value)
    if issubclass(kind, type):
        return dict(own_field(value, "__dict__"))
    if kind is FunctionType:
        function = cast(FunctionType, value)
        enclosed = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        return {**enclosed, "__defaults__": function.__defaults__}
    for base in own_field(kind, "__mro__"):
        slot = own_field(base, "__dict__").get("__dict__")
        if slot is not None:
            is_plain = type(slot).__name__ in ("getset_descriptor", "member_descriptor")
            return dict(slot.__get__(value)) if is_plain else {}
    return {}


def running_frames() -> Iterator[FrameType]:
    for innermost in sys._current_frames().values():
        frame: FrameType | None = innermost
        while frame is not None:
            yield frame
            frame = frame.f_back


def names_in_code() -> set[str]:
    """Any other name of an attribute was made as the program ran, and is the user's data."""
    codes = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
    written = {"__defaults__"}
    for code in (*codes, *(frame.f_code for frame in running_frames())):
        written.update(code.co_names, code.co_freevars)
    return written


def steps_from(value: object, written: set[str]) -> Iterator[tuple[str, object]]:
    for name, attribute in attributes_of(value).items():
        yield f".{name}" if type(name) is str and name in written else ANY_ELEMENT, attribute
    if not issubclass(type(value), (type, FunctionType)):
        step = "" if type(value).__name__ == "cell" else ANY_ELEMENT
        yield from ((step, each) for each in gc.get_referents(value) if not issubclass(type(each), type))


def size_of(value: object) -> int:
    kind = type(value)
    is_pythons_own = own_field(kind, "__flags__") & (1 << 9) == 0
    return sys.getsizeof(value, 0) if is_pythons_own else object.__sizeof__(value) + 48


def names(is_of_library: Callable[[str], bool], written: set[str]) -> tuple[list[tuple[str, object]], ...]:
    """The program's own globals, its functions' variables, and the globals of libraries."""
    own: list[tuple[str, object]] = []
    local: list[tuple[str, object]] = []
    others: list[tuple[str, object]] = []
    for title, module in list(sys.modules.items()):
        variables = attributes_of(module)
        file = variables.get("__file__")
        if "HEAPSOAK_OWN" not in variables:
            prefix = "" if title == "__main__" else f"{title}."
            is_own = not is_of_library(file) if isinstance(file, str) else title == "__main__"
            variables.pop("__builtins__", None)
            for name, each in variables.items():
                path = f"{prefix}{name}" if name in written else f"{title}{ANY_ELEMENT}"
                (own if is_own and name in written else others).append((path, each))
    for frame in running_frames():
        if "HEAPSOAK_OWN" not in frame.f_globals and frame.f_code.co_name != "<module>":
            prefix = f"{frame.f_code.co_name}(): "
            local.extend((f"{prefix}{name}", each) for name, each in dict(frame.f_locals).items())
    return own, local, others


def lines_of_walk(is_of_library: Callable[[str], bool], meanwhile: Callable[[], None]) -> list[str]:
    top = Path("", 0)
    written = names_in_code()
    seen = {id(each) for each in gc.get_referents(*sys.modules.values()) if type(each) is dict}
    waiting: deque[tuple[object, Path]] = deque()

    def reach(value: object, before: Path, step: str) -> None:
        if id(value) not in seen and not issubclass(type(value), NOT_FOLLOWED):
            seen.add(id(value))
            path = before.then(step)
            path.size += size_of(value)
            path.objects += 1 if step else 0
            if type(value) not in (str, bytes, int, float):
                waiting.append((value, path))

    for stage in names(is_of_library, written):
        for name, value in stage:
            reach(value, top, " ".join(name.split()))
        while waiting:
            meanwhile()
            value, path = waiting.popleft()
            for step, further in steps_from(value, written):
                reach(further, path, step)
    lines: list[str] = []
    for each in top.further.values():
        each.add_lines("", lines)
    return lines


HEAPSOAK_OWN = True
