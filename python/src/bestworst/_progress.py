"""Shows what the engine prints: its plan, its progress, and the tracebacks of failed calls."""

import importlib
import shutil
import sys
from typing import Any

_NOTEBOOK_COLUMNS = 100
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """`columns` is the width at which the engine may redraw its bar, or None if it may not."""

    def __init__(self) -> None:
        self._is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._bar: Any = None
        self.columns: int | None = None
        if self._is_notebook:
            self.columns = _NOTEBOOK_COLUMNS
        elif sys.stderr and sys.stderr.isatty():
            self.columns = shutil.get_terminal_size().columns

    def show(self, text: str) -> None:
        if not self._is_notebook:
            print(text, end="", file=sys.stderr, flush=True)
            return
        # A notebook would keep every version of a redrawn line, and shows stderr as an error.
        printed, *redrawn = text.split(_CLEAR_LINE)
        print(printed, end="", flush=True)
        for line in redrawn:
            is_bar = "\n" not in line
            self._draw(line if is_bar else "")
            if not is_bar:
                print(line, end="", flush=True)

    def _draw(self, bar: str) -> None:
        shown = {"text/plain": bar}
        if self._bar:
            self._bar.update(shown, raw=True)
        elif bar:
            display = importlib.import_module("IPython.display").display
            self._bar = display(shown, raw=True, display_id=True)
