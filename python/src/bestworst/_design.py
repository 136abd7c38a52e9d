"""A design as the engine takes it, with a description in place of each Python function."""

from collections.abc import Callable, Mapping
from typing import Any

from ._data import table_for_engine
from ._errors import InputError
from ._fingerprint import Fingerprint

Function = Callable[[dict[str, Any]], Any]

_ROLES = ("runner", "judge", "user", "proposer")


class PreparedDesign:
    """`for_engine` names each function by its place in `functions`."""

    def __init__(self, design: Mapping[str, Any]) -> None:
        self.functions: list[Function] = []
        self.fingerprints: list[Fingerprint] = []
        self.for_engine = dict(design)
        for role in _ROLES:
            if role in design:
                self.for_engine[role] = self._section(role, design[role])
        if isinstance(metrics := design.get("metrics"), Mapping):
            self.for_engine["metrics"] = {
                name: self._section(f"metrics.{name}", metric, type="module")
                for name, metric in metrics.items()
            }
        if "examples" in design:
            self.for_engine["examples"] = table_for_engine(design["examples"])

    def _section(self, place: str, written: Any, **implied: str) -> Any:
        if callable(written):
            written = {"function": written}
        if not isinstance(written, Mapping):
            return written
        section = dict(written)
        if isinstance(panel := section.get("panel"), list | tuple):
            section["panel"] = [
                self._section(f"{place}.panel.{index}", judge) for index, judge in enumerate(panel)
            ]
        if callable(section.get("module")):
            section["function"] = section.pop("module")
        if "function" not in section:
            return section

        function, ignored = section.pop("function"), section.pop("ignore", ())
        if not callable(function) or "module" in section:
            message = f"{place}.function must be a Python function, with no module beside it."
            raise InputError("bad-design", message)
        found = Fingerprint(function, [ignored] if isinstance(ignored, str) else ignored)
        found.require_complete(place)
        described = {"number": len(self.functions), **found.for_engine(place)}
        self.functions.append(function)
        self.fingerprints.append(found)
        return {**implied, **section, "module": {"$function": described}}
