"""What the commands return."""

import html
import json
import keyword
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ._data import Columns, Path, frame_of
from ._errors import InputError


def _python_name(field: str) -> str:
    name = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", field)
    return f"{name}_" if keyword.iskeyword(name) else name


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Fields(value)
    return [_wrapped(item) for item in value] if isinstance(value, list) else value


class Fields:
    """An object of the command's JSON. Its fields are attributes, named in snake case."""

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json

    def __getattr__(self, name: str) -> Any:
        fields = vars(self).get("json", {})  # While it is being unpickled, there are none.
        for field, value in fields.items():
            if name in (field, _python_name(field)):
                return _wrapped(value)
        known = ", ".join(map(_python_name, fields))
        raise AttributeError(f"There is no field {name!r} here. The fields are {known}.")

    def __getitem__(self, field: str) -> Any:
        return _wrapped(self.json[field])

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *map(_python_name, self.json)]

    def __eq__(self, other: object) -> bool:
        return bool(self.json == (other.json if isinstance(other, Fields) else other))

    def __repr__(self) -> str:
        fields = (f"{_python_name(field)}={self[field]!r}" for field in self)
        return f"Fields({', '.join(fields)})"


class Report(Fields):
    """A command's JSON, which prints as its report, and shows with its charts in a notebook.

    Attributes:
        json: All that the command prints with --json.
        html: The report as one page, or None for a plan.
        exceptions: The first hundred that the design's functions raised during this call.
    """

    def __init__(
        self,
        answer: Mapping[str, Any],
        tables: Mapping[str, Sequence[bytes]],
        library: str | None,
        exceptions: Sequence[BaseException],
    ) -> None:
        super().__init__(answer["json"])
        self.html: str | None = answer.get("html")
        self.exceptions = list(exceptions)
        self._text: str = answer["text"]
        self._tables = tables
        self._library = library

    def __repr__(self) -> str:
        return self._text.rstrip()

    def save(self, path: Path) -> None:
        """Writes the report as one HTML file, to pass on."""
        if self.html is None or not os.fspath(path).lower().endswith(".html"):
            message = (
                "Name a file that ends in .html." if self.html else "A plan has no page. Print it."
            )
            raise InputError("bad-option", message)
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.html)

    def _repr_html_(self) -> str | None:
        if self.html is None:
            return None
        # A frame keeps the report's styles and scripts apart from the notebook's.
        style = "width: 100%; height: 720px; border: 1px solid #8884; resize: vertical"
        return (
            f'<iframe title="bestworst report" sandbox="allow-scripts" style="{style}" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def _frame(self, table: str) -> Any:
        columns: Columns = {}
        for piece in self._tables[table]:
            for name, cells in json.loads(piece).items():
                columns.setdefault(name, []).extend(cells)
        return frame_of(columns, self._library)


class Result(Report):
    """Of `fit` and `run`. `decision.deploy` is the config that is proven, if one is."""

    @cached_property
    def configs(self) -> Any:
        """A DataFrame with a row for each config, best first."""
        return self._frame("configs")

    @cached_property
    def terms(self) -> Any:
        """A DataFrame with a row for each factor and interaction, which says whether it matters."""
        return self._frame("terms")

    @cached_property
    def runs(self) -> Any:
        """A DataFrame with a row for each run of a config on an example."""
        return self._frame("runs")


class Plan(Report):
    """Of `plan`. `runs`, `judge_calls` and `cost` say what `run` would take."""


class Gate(Report):
    """A result that passes or does not. It is true only if it passed."""

    def __bool__(self) -> bool:
        return bool(self.json.get("passed", self.json["outcome"] == "pass"))

    def assert_passed(self) -> None:
        """Fails a test, with the report as its message, unless this passed."""
        __tracebackhide__ = True  # pytest then points at the caller's line.
        if not self:
            raise AssertionError(repr(self))


class Check(Gate):
    """Of `check`. `outcome` is "pass", "regression" or "unfinished"."""

    @cached_property
    def changes(self) -> Any:
        """A DataFrame with a row for each example that is broken, flaky or improved."""
        return self._frame("changes")


class Comparison(Gate):
    """Of `compare`. `outcome` is "pass", "regression", "undecided" or "unfinished"."""

    @cached_property
    def pairs(self) -> Any:
        """A DataFrame with a row for each candidate, and its lead over its baseline."""
        return self._frame("pairs")


class Routing(Report):
    """Of `route`. `bestworst.router.Router` takes its `policy`."""

    @property
    def policy(self) -> dict[str, Any]:
        """The policy, as its file holds it."""
        return dict(self.json["policy"])

    @cached_property
    def routes(self) -> Any:
        """A DataFrame with a row for each route. The last is for any other request."""
        return self._frame("routes")


class Improvement(Report):
    """Of `improve`. Use its `value` only if `improved` is true."""

    @cached_property
    def proposals(self) -> Any:
        """A DataFrame with a row for each text that was proposed."""
        return self._frame("proposals")
