"""A function's fingerprint, under which its results are stored.

It covers the function's compiled code and everything that the code can reach: helpers, global
variables, closures, defaults, and the classes and attributes of objects. It holds no address, line
number or file name, so it is the same after a restart. What goes into it is part of the store's
format, and a change here makes users pay again.
"""

import builtins
import collections
import contextlib
import contextvars
import copyreg
import enum
import functools
import hashlib
import importlib
import importlib.util
import inspect
import io
import json
import os
import re
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._code import Import, imports_in, is_installed, uses_in
from ._data import cells_of
from ._errors import InputError

# Objects of these modules' classes hold no setting of an agent, so only their type counts.
_MACHINERY = re.compile(
    r"(_thread|threading|_?queue|weakref|_weakrefset|_?random|numpy\.random|requests\.sessions"
    r"|asyncio\.(locks|queues|\w+_events)|concurrent\.futures\.(thread|process)"
    r"|multiprocessing\.(synchronize|queues|pool)|logging|loguru|structlog|tqdm|opentelemetry)(\.|$)"
)
# Of these packages' clients, only the address counts. The rest is keys and connections.
_CLIENTS = re.compile(r"(openai|anthropic|groq|httpx)(\.|$)")
# These reach code by a name that is known only when they run.
_DYNAMIC = (globals, eval, exec, __import__, importlib.import_module)
_HOLD_AN_ADDRESS = {"_stop_words_id"}  # In scikit-learn's vectorizers.
_LOGS = (list, set, dict, collections.deque)
_ADDS_TO_A_LOG = ("append", "extend", "add", "update")
_SECRET_NAME = re.compile(r"((API|ACCESS|SECRET|PRIVATE)_?KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_SECRET = 16
_ATOMS = (type(None), bool, float, complex, type(Ellipsis))
# Beside plain methods, these are the only members with two underscores that count.
_WRITTEN = ("__call__", "__pydantic_fields__")
_KIND_OF_CODE = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)

# An object's id, and one of its variables, or "" for the object as a whole.
_Place = tuple[int, str]
# What functions have changed while they ran, such as a cache. Each entry has the object, so that
# its id is not used again, the digest that it was left with, and the one that it had before.
_changed_by_calls: dict[_Place, tuple[object, str, str]] = {}


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _innermost(function: Any) -> Any:
    """The function or class that a partial, a method or a callable object stands for."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(getattr(function, "__func__", function))
    return function if hasattr(function, "__name__") else type(function)


class Fingerprint:
    def __init__(self, function: object, ignored: Iterable[str]) -> None:
        self._function = function
        self._ignored = frozenset(ignored)
        self._walk = _Walk(function, self._ignored)

    def require_complete(self, place: str) -> None:
        """Refuses a function whose edits might go unseen. `place` is where the design has it."""
        if not self._walk.unknown:
            return
        name = _innermost(self._function).__name__
        path, why = self._walk.unknown[0]
        names = list(dict.fromkeys(path[-1] for path, _ in self._walk.unknown if path))
        if not path:
            raise InputError(
                "cannot-fingerprint",
                f"{name} {why}, so a change to it cannot be seen, and old results might be taken "
                f"for new ones. For {place}, give a plain function that calls it.",
            )
        through = f" (through {', '.join(path[:-1])})" if path[1:] else ""
        raise InputError(
            "cannot-fingerprint",
            f"{name} uses {path[-1]}{through}, which {why}. A change there cannot be seen, so old "
            f"results might be taken for new ones. To leave it out, write {place} as\n"
            f'  {{"function": {name}, "ignore": {json.dumps(names)}, "version": 1}}\n'
            "and raise the version whenever a change to it calls for new results.",
        )

    @property
    def digest(self) -> str:
        return self._walk.digest

    def for_engine(self, place: str) -> dict[str, object]:
        """Global variables are to a function what imported files are to a module.

        So the engine can say which one was edited, and `keep_outputs` can let that edit pass. The
        base is what it then finds the earlier version by, and no other function may share it.
        """
        without_globals = _Walk(self._function, self._ignored.union(self._walk.variables))
        return {
            "name": _innermost(self._function).__name__,
            "fingerprint": self.digest,
            "base": _digest(place, without_globals.digest),
            "imports": self._walk.variables,
        }

    def excuse_changes(self) -> None:
        """Call this once the calls are over. What they changed themselves was no edit."""
        _Walk(self._function, self._ignored, before=self._walk)


class _Walk:
    """The digests of all that one function reaches."""

    def __init__(
        self, function: object, ignored: frozenset[str], before: "_Walk | None" = None
    ) -> None:
        # What has no digest: the user's variables that lead to it, and what it is.
        self.unknown: list[tuple[list[str], str]] = []
        self.variables: dict[str, str] = {}
        self._places: dict[_Place, tuple[object, str]] = {}
        self._ignored = ignored
        self._before = before
        self._path: list[str] = []
        self._home = str(_innermost(function).__module__).partition(".")[0]
        self._secrets = {
            value
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
        }
        self.digest = self.of(function)

    def of(self, value: Any) -> str:
        kind = type(value)
        if kind is str:
            return "secret" if value in self._secrets else repr(value)  # A new key is no edit.
        if kind is bytes:
            return hashlib.sha256(value).hexdigest()
        if kind is int:
            return hex(value)
        return repr(value) if kind in _ATOMS else self._at(value, "", lambda: self._parts(value))

    def _at(self, owner: object, name: str, parts: Callable[[], Iterable[str]]) -> str:
        """The digest of one place, less any changes that earlier calls made to it."""
        place = (id(owner), name)
        if place in self._places:
            return self._places[place][1]
        self._places[place] = (owner, "cycle")
        unknown = len(self.unknown)
        try:
            digest = _digest(*parts())
        except Exception:  # Pickling a connection or a generator fails in many ways.
            digest = self._give_up(f"holds an object of the type {type(owner).__name__}")

        if self._before and place in self._before._places:
            earlier = self._before._places[place][1]
            if earlier != digest:
                _changed_by_calls[place] = (owner, digest, earlier)
        _, left_as, original = _changed_by_calls.get(place, (None, None, ""))
        if digest == left_as:
            digest = original
            del self.unknown[unknown:]
        self._places[place] = (owner, digest)
        return digest

    def _give_up(self, why: str) -> str:
        self.unknown.append((list(self._path), why))
        return "unknown"

    def _variable(self, owner: object, name: str, value: object, is_own: bool = True) -> str:
        if not is_own:
            return self._at(owner, name, lambda: [name, self.of(value)])
        if name in self._ignored:
            return "ignored"
        self._path.append(name)
        try:
            return self._variable(owner, name, value, is_own=False)
        finally:
            self._path.pop()

    def _variables(self, owner: object, named: Mapping[str, Any], is_own: bool = True) -> list[str]:
        return [self._variable(owner, name, named[name], is_own) for name in sorted(named)]

    def _is_own(self, module: object) -> bool:
        """The function's own package counts as the user's code, even if it is installed."""
        package = str(module).partition(".")[0]
        return package == self._home != "builtins" or not is_installed(package)

    def _parts(self, value: Any) -> Iterable[str]:
        kind = type(value)
        if kind in (list, tuple):
            return [kind.__name__, *map(self.of, list(value))]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.of, list(value)))]
        if kind in (dict, types.MappingProxyType):
            return ["dict", *(self.of(each) for pair in list(value.items()) for each in pair)]
        if _is_dynamic(value):
            return [self._give_up("can reach any code")]
        if kind is types.CodeType:
            return self._code(value)
        if kind is types.FunctionType:
            return self._function(value)
        if kind is types.MethodType:
            return [self.of(value.__func__), self.of(value.__self__)]
        if issubclass(kind, types.ModuleType):
            is_own = self._is_own(value.__name__)
            return self._variables(vars(value), _members(value)) if is_own else [value.__name__]
        if issubclass(kind, type):
            return self._class(value)
        return [self.of(kind), *self._object(value)]

    def _code(self, code: types.CodeType) -> Iterator[str]:
        counts = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount)
        names = (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
        handlers = getattr(code, "co_exceptiontable", b"")
        yield repr((code.co_code, handlers, counts, names, code.co_flags & _KIND_OF_CODE))
        yield from map(self.of, code.co_consts)
        if {"environ", "getenv"} & set(code.co_names):
            read = [name for name in code.co_consts if type(name) is str and name in os.environ]
            yield from self._variables(os.environ, {name: os.environ[name] for name in read})

    def _function(self, function: types.FunctionType) -> Iterator[str]:
        code, namespace = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        yield function.__name__
        if not self._is_own(namespace.get("__name__")):
            # It may be a decorator's wrapper around one of the user's.
            yield from map(self.of, (function.__module__, getattr(function, "__wrapped__", None)))
            for name, cell in cells.items():
                yield from self._variables(cell, _contents(name, cell), is_own=False)
            return

        # A model may be shown a tool's docstring and its annotations.
        yield from map(self.of, (code, function.__doc__, _annotations(function)))
        yield from self._variables(vars(function), vars(function))
        yield from self._variables(function, _defaults(function))
        for use in dict.fromkeys(uses_in(code)):
            if use.is_global:
                yield self._read(namespace, namespace, use.name, use.attributes)
            else:
                cell = cells[use.name]
                yield self._read(cell, _contents(use.name, cell), use.name, use.attributes)
        for statement in imports_in(code):
            yield from self._imported(statement, namespace.get("__package__"))

    def _read(
        self, owner: object, scope: Mapping[str, Any], name: str, attributes: tuple[str, ...]
    ) -> str:
        """Of a variable that the code reads, and then takes these attributes of."""
        if name in self._ignored:
            return "ignored"
        value = scope.get(name, vars(builtins).get(name))
        if name not in scope and not _is_dynamic(value):
            return "built in, or not defined"
        if attributes and type(value) in _LOGS and attributes[0] in _ADDS_TO_A_LOG:
            return "only written"
        if attributes and isinstance(value, types.ModuleType):
            members, (first, *rest) = vars(value), attributes
            if first in members and (self._is_own(value.__name__) or _is_dynamic(members[first])):
                return self._read(members, members, first, tuple(rest))
        digest = self._variable(owner, name, value)
        if owner is scope:
            self.variables[name] = digest
        return digest

    def _imported(self, statement: Import, package: str | None) -> Iterator[str]:
        """One of the user's modules is imported now, where the first call would have done it."""
        name = importlib.util.resolve_name(statement.module, package)
        if not self._is_own(name):
            return
        try:
            module = __import__(name, fromlist=statement.names)
        except ImportError:
            return
        for each in statement.names:
            yield self._read(vars(module), vars(module), each, ())
        if not statement.names:
            yield self.of(module)

    def _class(self, kind: type) -> Iterator[str]:
        yield kind.__name__
        if not self._is_own(kind.__module__):
            yield kind.__module__.partition(".")[0]
            return
        # The docstring that a dataclass is given may hold its defaults' addresses.
        doc = None if str(kind.__doc__).startswith(f"{kind.__name__}(") else kind.__doc__
        yield from map(self.of, (kind.__bases__, doc, _annotations(kind)))
        yield from self._variables(kind, _members(kind))

    def _object(self, value: Any) -> Iterable[str]:
        module = type(value).__module__
        if self._is_own(module):
            if isinstance(value, enum.Enum):
                return [self.of(value.name), self.of(value.value)]
            return self._pickled(value, is_own=True)
        is_file = isinstance(value, io.IOBase) and not hasattr(value, "getvalue")
        if _MACHINERY.match(module) or is_file or value is os.environ:
            return []
        if _CLIENTS.match(module) and hasattr(value, "base_url"):
            return [str(value.base_url)]
        if module.partition(".")[0] == "torch":  # Its pickles hold addresses.
            return [self._give_up("holds a part of a PyTorch model")]
        if isinstance(value, contextvars.ContextVar):
            with contextlib.suppress(LookupError):
                return [self.of(value.get())]
            return []
        if isinstance(value, property):
            return map(self.of, (value.fget, value.fset))
        if isinstance(value, staticmethod | classmethod):
            return [self.of(value.__func__)]
        cells = cells_of(value)
        return self._pickled(value, is_own=False) if cells is None else map(self.of, cells)

    def _pickled(self, value: Any, is_own: bool) -> Iterator[str]:
        """Of all that pickle would keep, which is all that it takes to make the object again."""
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # It is kept by name, as is a function that has a cache.
            yield from (reduced, self.of(getattr(value, "__wrapped__", None)))
            return
        make, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        yield from map(self.of, (make, arguments, list(items or ()), list(pairs or ())))
        for part in state if type(state) is tuple else [state]:
            if type(part) is dict and all(type(name) is str and name for name in part):
                kept = {name: part[name] for name in part.keys() - _HOLD_AN_ADDRESS}
                yield from self._variables(value, kept, is_own)
            else:
                yield self.of(part)


def _is_dynamic(value: object) -> bool:
    return any(value is dynamic for dynamic in _DYNAMIC)


def _contents(name: str, cell: types.CellType) -> dict[str, Any]:
    try:
        return {name: cell.cell_contents}
    except ValueError:  # It has not been assigned yet.
        return {}


def _defaults(function: types.FunctionType) -> dict[str, Any]:
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
    last = zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False)
    return {**dict(last), **(function.__kwdefaults__ or {})}


def _annotations(owner: Any) -> object:
    try:
        return inspect.get_annotations(owner)
    except NameError:  # From Python 3.14, one may name what is imported only for type checkers.
        return None


def _members(owner: object) -> dict[str, Any]:
    """Of a class or a module, without those that Python or a library has put there."""

    def is_written(name: str, value: object) -> bool:
        if not name.startswith("__"):
            return name != "_abc_impl"
        is_method = isinstance(value, types.FunctionType | staticmethod | classmethod)
        return name in _WRITTEN or (is_method and not name.startswith("__annotate"))

    return {name: value for name, value in vars(owner).items() if is_written(name, value)}
