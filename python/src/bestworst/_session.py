"""One command, performed by an engine process of its own.

The two talk in lines over the engine's standard input and output. Nothing listens on a socket,
so no other process can call the design's functions.
"""

import codecs
import contextlib
import contextvars
import json
import os
import re
import subprocess
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeVar, cast

from ._calls import Calls
from ._data import encode, is_columns, library_of, table_for_engine
from ._design import PreparedDesign
from ._errors import EngineError, Error, InputError, StoppedWarning
from ._node import engine_command
from ._progress import Progress
from ._results import Report

R = TypeVar("R", bound=Report)

_MAY_PAY = ("run", "check", "compare", "improve")
# The engine stores the calls in flight at the first, and gives them up at the second.
_MOST_INTERRUPTS = 3


def perform(command: str, result: type[R], /, **arguments: Any) -> R:
    """Performs a command. `arguments` are its source or its design, and then its options."""
    __tracebackhide__ = True
    source = arguments.pop("source" if "source" in arguments else "design")
    is_design = isinstance(source, Mapping) and not is_columns(source)
    design = PreparedDesign(source if is_design else {})
    if design.functions and arguments.get("queue"):
        message = "A queue's workers cannot call this process's functions. Remove queue."
        raise InputError("bad-option", message)
    request: dict[str, object] = {
        "command": command,
        "isQuiet": not arguments.pop("progress", True),
    }
    with contextlib.closing(Session(design)) as session:
        # The engine starts up while the tables are converted.
        request["source"] = design.for_engine if is_design else table_for_engine(source)
        request["options"] = _options_for_engine(arguments)
        session.ask(request, may_pay=command in _MAY_PAY)

    exceptions = session.calls.exceptions
    if "answer" not in session.last:
        error = _error_in(session, arguments)
        causes = (each for each in exceptions if str(each) and str(each) in error.message)
        raise error from next(causes, None)
    library = library_of(source.get("examples") if is_design else source)
    report = result(session.last["answer"], session.tables, library, exceptions)
    for warning in report.json.get("warnings", []):
        if warning["code"].startswith("stopped-"):
            warnings.warn(warning["message"], StoppedWarning, stacklevel=3)
    return report


def _options_for_engine(arguments: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in arguments.items() if value is not None}
    for name, value in options.items():
        if isinstance(value, os.PathLike):
            options[name] = os.fspath(value)
        elif name == "more" and not isinstance(value, str):
            tables = value if isinstance(value, list | tuple) else [value]
            options[name] = [table_for_engine(table) for table in tables]
        else:
            options[name] = table_for_engine(value)
    return options


def _error_in(session: "Session", arguments: Mapping[str, Any]) -> Error:
    if "error" not in session.last:
        status = session.process.returncode
        message = f"The engine ended early, with status {status}. What was stored is safe."
        return EngineError("engine-ended", message)
    fields = session.last["error"]
    if fields["code"] == "bug":
        return EngineError(**fields)
    flags = {
        flag: flag[2:].replace("-", "_") for flag in re.findall(r"--[a-z-]+", fields["message"])
    }
    names = [f"{flag} is {name}=" for flag, name in flags.items() if name in arguments]
    hint = f"\n(In Python, {' and '.join(names)}.)" if names else ""
    return InputError(**{**fields, "message": fields["message"] + hint})


class Session:
    """Threads do all the reading, so an interrupt cannot cut a message in two."""

    def __init__(self, design: PreparedDesign) -> None:
        self.calls = Calls(design.functions, self._send)
        self.tables: dict[str, list[bytes]] = {}
        self.last: dict[str, Any] = {}
        self._design = design
        self._progress = Progress()
        self._writing = threading.Lock()
        self._ended = threading.Event()
        # In a group of its own, the engine hears of an interrupt only from us, and only once.
        self.process = subprocess.Popen(
            engine_command("python"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stdin = cast(IO[bytes], self.process.stdin)
        _in_thread(self._read)
        self._relay = _in_thread(self._relay_stderr)

    def ask(self, request: Mapping[str, Any], *, may_pay: bool) -> None:
        """Sends the request, and waits until the engine has ended."""
        try:
            line = encode({**request, "columns": self._progress.columns})
        except (TypeError, ValueError) as error:
            raise InputError(
                "bad-value",
                f"{error}. Levels, examples and options must be plain data, such as text and "
                "numbers. For anything else, give a name, and look it up in your function.",
            ) from None
        self._send(line)
        interrupts: list[BaseException] = []
        while True:
            try:
                # With no timeout, the wait could not be interrupted on Windows.
                if self._ended.wait(0.2):
                    break
            except (KeyboardInterrupt, SystemExit) as interrupt:
                interrupts.append(interrupt)
                if may_pay and len(interrupts) <= _MOST_INTERRUPTS:
                    self._send('{"interrupt": true}')
                else:
                    self.process.kill()
        if interrupts:
            raise interrupts[0].with_traceback(None)

    def close(self) -> None:
        """An engine that is still at work stores what it can once its input ends."""
        try:
            with self._writing, contextlib.suppress(OSError):
                self._stdin.close()
            self.process.wait()
        finally:
            self.process.kill()
            self.process.wait()
            self.calls.cancel_all()
            for fingerprint in self._design.fingerprints:
                fingerprint.excuse_changes()
        self._relay.join(1)

    def _send(self, line: str) -> None:
        # Writing fails once the engine has ended, and then there is nobody to tell.
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._stdin.write(f"{line}\n".encode())
            self._stdin.flush()

    def _read(self) -> None:
        try:
            with cast(IO[bytes], self.process.stdout) as lines:
                for line in lines:
                    self._receive(line)
        finally:
            self._ended.set()

    def _receive(self, line: bytes) -> None:
        if not line.startswith(b"{"):
            table, _, piece = line.partition(b" ")
            self.tables.setdefault(table.decode(errors="replace"), []).append(piece)
        elif line.endswith(b"\n"):
            message = json.loads(line)
            if "call" in message:
                self.calls.start(message["call"], message["function"], message["input"])
            elif "cancel" in message:
                self.calls.cancel(message["cancel"])
            else:
                self.last = message

    def _relay_stderr(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with cast(IO[bytes], self.process.stderr) as stream:
            while chunk := os.read(stream.fileno(), 65536):
                # The engine would block if this stopped reading, as it might at a closed terminal.
                with contextlib.suppress(Exception):
                    self._progress.show(decoder.decode(chunk))


def _in_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
    thread.start()
    return thread
