"""Calls a design's functions for the engine. Each call has a thread of its own."""

import asyncio
import concurrent.futures
import contextvars
import errno
import functools
import inspect
import os
import socket
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from ._data import encode
from ._design import Function

# An exception keeps every variable of its frames alive.
_MOST_EXCEPTIONS = 100
_MOST_CAUSES = 5


class Calls:
    def __init__(self, functions: Sequence[Function], send: Callable[[str], None]) -> None:
        self.exceptions: list[BaseException] = []
        self._functions = functions
        self._send = send
        self._context = contextvars.copy_context()
        self._awaited: dict[int, concurrent.futures.Future[Any]] = {}

    def start(self, number: int, function: int, call: dict[str, Any]) -> None:
        work = (self._answer, number, self._functions[function], call)
        threading.Thread(target=self._context.copy().run, args=work, daemon=True).start()

    def cancel(self, number: int) -> None:
        """Cancels an async function. Nothing can stop a plain one."""
        if future := self._awaited.get(number):
            future.cancel()

    def cancel_all(self) -> None:
        for number in list(self._awaited):
            self.cancel(number)

    def _answer(self, number: int, function: Function, call: dict[str, Any]) -> None:
        started = time.perf_counter()
        try:
            reply = function(call)
            seconds = time.perf_counter() - started
            if inspect.isawaitable(reply):
                reply, awaited = self._await(number, reply)
                seconds += awaited
            line = _reply_line({"call": number, "ms": 1000 * seconds}, reply, call.get("state"))
        except BaseException as error:  # Even sys.exit() fails only this call.
            if len(self.exceptions) < _MOST_EXCEPTIONS:
                self.exceptions.append(error)
            ms = 1000 * (time.perf_counter() - started)
            line = encode({"call": number, "ms": ms, **_failure(error)})
        self._send(line)

    def _await(self, number: int, awaitable: Awaitable[Any]) -> tuple[Any, float]:
        """Its result, and the seconds that it took once it had begun."""

        async def timed() -> tuple[Any, float] | BaseException:
            started = time.perf_counter()
            try:
                return await awaitable, time.perf_counter() - started
            except BaseException as error:  # SystemExit would stop the loop for every call.
                return error

        with _LOOP_LOCK:
            loop = _event_loop(os.getpid())
        self._awaited[number] = asyncio.run_coroutine_threadsafe(timed(), loop)
        try:
            outcome: tuple[Any, float] | BaseException = self._awaited[number].result()
        finally:
            del self._awaited[number]
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome


_LOOP_LOCK = threading.Lock()


@functools.cache
def _event_loop(_process: int) -> asyncio.AbstractEventLoop:
    """One loop for the life of a process, since an async client is tied to its first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="bestworst", daemon=True).start()
    return loop


def _reply_line(head: dict[str, Any], reply: Any, state: Any) -> str:
    """A reply was paid for, so one field that is not JSON must not cost the others."""
    try:
        return encode({**head, "reply": reply, "state": state})
    except (TypeError, ValueError):
        if not isinstance(reply, Mapping):
            raise
    kept = {}
    for name, value in {"state": state, **reply}.items():
        try:
            encode(value)
            kept[name] = value
        except (TypeError, ValueError) as error:
            if name in ("output", "state"):
                kept["error"] = f"Its {name} cannot be stored: {error}. Return text or plain data."
            else:
                kept[name] = repr(value)
    return encode({**head, "reply": kept})


def _failure(error: BaseException) -> dict[str, Any]:
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__
    ]
    return {
        "message": "".join(traceback.format_exception_only(error)).strip(),
        "frames": traceback.format_list(frames),
        "raised": _facts(error),
    }


def _facts(error: BaseException, depth: int = 0) -> dict[str, Any]:
    """What the engine needs to tell a rate limit or an outage from the function's own failure."""
    response = _attribute(error, "response")
    statuses = [
        _attribute(each, name) for each in (error, response) for name in ("status_code", "status")
    ]
    headers = _attribute(response, "headers") or _attribute(error, "headers")
    code = _attribute(error, "code")
    if isinstance(error, OSError):
        is_unresolved = isinstance(error, socket.gaierror)
        code = "ENOTFOUND" if is_unresolved else errno.errorcode.get(error.errno or 0)
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return {
        "name": " ".join(kind.__name__ for kind in type(error).__mro__),
        "status": next((status for status in statuses if isinstance(status, int)), None),
        "code": str(code),
        "type": str(_attribute(error, "type")),
        "retryable": _attribute(error, "retryable") is True,
        "headers": {
            str(name).lower(): str(value)
            for name, value in (headers.items() if hasattr(headers, "items") else ())
            if str(name).lower().startswith("retry-after")
        },
        "cause": _facts(cause, depth + 1) if cause is not None and depth < _MOST_CAUSES else None,
    }


def _attribute(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception:  # Some libraries' properties raise where they have no value.
        return None
