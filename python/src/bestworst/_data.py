"""Python's values and DataFrames as JSON for the engine, and its tables as DataFrames."""

import dataclasses
import datetime
import decimal
import enum
import importlib
import importlib.util
import json
import os
import sys
import uuid
from collections.abc import Collection, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias

from ._errors import InputError


class DataFrame(Protocol):
    """Of pandas or Polars."""

    @property
    def columns(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Design: TypeAlias = Mapping[str, Any] | Path
Table: TypeAlias = DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Collection[Any]] | Path
Columns: TypeAlias = dict[str, list[Any]]

LIBRARIES = ("pandas", "polars")
# A missing number is null. An infinite one is passed as text, to be refused where a number is due.
_NOT_FINITE = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
# JavaScript rounds any whole number that is larger.
_LARGEST_EXACT = 2**53 - 1


def encode(value: object) -> str:
    """One line of JSON. Raises TypeError or ValueError if the value has no such form."""
    try:
        return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))
    except ValueError:
        loose = json.dumps(value, default=_plain)
        return json.dumps(json.loads(loose, parse_constant=_NOT_FINITE.get))


def _plain(value: Any) -> object:
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if not isinstance(value, type | bytes):
        if library_of(value):
            columns = _columns_of_frame(value)
            rows = zip(*columns.values(), strict=True)
            return [dict(zip(columns, row, strict=True)) for row in rows]
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        for method in ("model_dump", "tolist", "to_list"):  # pydantic, NumPy and Polars
            if hasattr(type(value), method):
                return getattr(value, method)()
        if isinstance(value, Collection):
            return list(value)
    raise TypeError(f"JSON cannot hold a value of the type {type(value).__name__}")


def library_of(value: object) -> str | None:
    """Which library's DataFrame this is, if it is one."""
    for name in LIBRARIES:
        library = sys.modules.get(name)
        if library and isinstance(value, (library.DataFrame, getattr(library, "LazyFrame", ()))):
            return name
    return None


def is_columns(value: object) -> bool:
    """Whether this is a dict of columns. A design is not, since its factors are a dict."""
    return isinstance(value, Mapping) and all(
        hasattr(cells, "__len__") and not isinstance(cells, str | Mapping)
        for cells in value.values()
    )


def table_for_engine(value: Any) -> object:
    """A DataFrame or a dict of columns goes by column, which is quick. Anything else is kept."""
    if library_of(value):
        columns = _columns_of_frame(value)
    elif is_columns(value):
        columns = {str(name): list(cells) for name, cells in value.items()}
    else:
        return value
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in columns.items())
        raise InputError("bad-file", f"Give every column the same number of cells: {lengths}.")
    return {"$columns": {name: _exact(cells) for name, cells in columns.items()}}


def _exact(cells: list[Any]) -> list[Any]:
    """A column of whole numbers that are too long for JavaScript, such as ids, goes as text."""
    is_whole = bool(cells) and type(cells[0]) is int
    if is_whole and any(type(cell) is int and abs(cell) > _LARGEST_EXACT for cell in cells):
        return [cell if cell is None else str(cell) for cell in cells]
    return cells


def _columns_of_frame(frame: Any) -> Columns:
    if library_of(frame) == "polars":
        return dict(frame.lazy().collect().to_dict(as_series=False))
    if frame.columns.nlevels > 1 or not frame.columns.map(str).is_unique:
        message = "Each column of the DataFrame needs one name of its own. Rename or flatten them."
        raise InputError("duplicate-column", message)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    return {
        str(name): (
            cells.astype(object).where(cells.notna(), None) if cells.hasnans else cells
        ).tolist()
        for name, cells in frame.items()
    }


def cells_of(value: Any) -> list[list[Any]] | None:
    """The names and the cells of a DataFrame or a Series, however they lie in memory."""
    if type(value).__name__ not in ("DataFrame", "Series"):
        return None
    frame = value.to_frame() if type(value).__name__ == "Series" else value
    if library_of(frame) == "polars":
        return [frame.columns, *(cells.to_list() for cells in frame)]
    if library_of(frame) == "pandas":
        columns = (cells.tolist() for _, cells in frame.items())
        return [frame.columns.tolist(), frame.index.tolist(), *columns]
    return None


def frame_of(columns: Columns, library: str | None) -> Any:
    """A DataFrame of this library, or else of the first that is installed."""
    library = library or next(filter(importlib.util.find_spec, LIBRARIES), None)
    if library is None:
        raise ImportError(
            "A DataFrame needs pandas or Polars. Install one, or read the result's .json instead."
        )
    module = importlib.import_module(library)
    if library == "pandas":
        return module.DataFrame(columns)
    return module.DataFrame([_polars_series(module, *column) for column in columns.items()])


def _polars_series(polars: Any, name: str, cells: list[Any]) -> Any:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {int, float}:
        return polars.Series(name, cells, dtype=polars.Float64)
    is_uniform = len(kinds) <= 1 and not kinds & {dict, list}
    return polars.Series(name, cells, dtype=None if is_uniform else polars.Object)
