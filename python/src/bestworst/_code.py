"""What a function's compiled code refers to, and whose code it is."""

import dis
import functools
import importlib.util
import itertools
import os
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_STORES = ("STORE_GLOBAL", "STORE_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_STANDARD_LIBRARY = os.path.join(os.path.realpath(sysconfig.get_path("stdlib")), "")


class Use(NamedTuple):
    """One reading of a variable, such as `helpers.prompts.SHORT`."""

    name: str
    is_global: bool
    attributes: tuple[str, ...]


class Import(NamedTuple):
    """An import statement inside a function. `module` starts with dots if it is relative."""

    module: str
    names: tuple[str, ...]


def uses_in(code: CodeType) -> Iterator[Use]:
    """The variables from outside that this code reads. `calls += 1` alone is no reading."""
    for steps in _bodies(code):
        for at, step in enumerate(steps):
            is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            if step.opname not in _LOADS or not (is_global or step.argval in code.co_freevars):
                continue
            if not _only_counts(step.argval, steps[at + 1 : at + 4]):
                rest = (steps[later] for later in range(at + 1, len(steps)))
                chain = itertools.takewhile(lambda each: each.opname in _ATTRIBUTES, rest)
                yield Use(step.argval, is_global, tuple(each.argval for each in chain))


def imports_in(code: CodeType) -> Iterator[Import]:
    for steps in _bodies(code):
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield Import("." * level.argval + step.argval, names.argval or ())


def _only_counts(name: str, steps: list[dis.Instruction]) -> bool:
    return (
        len(steps) == 3
        and steps[0].opname in _CONSTANTS
        and (steps[1].opname == "INPLACE_ADD" or steps[1].argrepr == "+=")
        and steps[2].opname in _STORES
        and steps[2].argval == name
    )


def _bodies(code: CodeType) -> Iterator[list[dis.Instruction]]:
    """The instructions of this code, and of each function or class that is defined inside it."""
    yield [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _bodies(constant)


def is_installed(package: str) -> bool:
    """Whether a top-level module is part of Python, or is installed. An editable one is not."""
    if package in ("__main__", ""):
        return False
    if package in sys.modules:
        loaded = vars(sys.modules[package])
        places = [loaded.get("__file__"), *loaded.get("__path__", ())]
    elif spec := importlib.util.find_spec(package):
        places = [spec.has_location and spec.origin, *(spec.submodule_search_locations or ())]
    else:
        return False
    place = next(filter(None, places), None)
    return _is_installed_at(place) if place else package in sys.stdlib_module_names


@functools.cache
def _is_installed_at(place: str) -> bool:
    folders = {*place.split(os.sep), *os.path.realpath(place).split(os.sep)}
    is_standard = os.path.realpath(place).startswith(_STANDARD_LIBRARY)
    return is_standard or bool(folders & {"site-packages", "dist-packages"})
