"""What this package raises."""


class Error(Exception):
    """The message gives the cause and the remedy. `code` is a stable name for the kind of fault."""

    __module__ = "bestworst"

    def __init__(
        self, code: str, message: str, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(code, message, file, line)
        self.code = code
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return self.message


class InputError(Error, ValueError):
    """Something is wrong with the data, the design or an option."""

    __module__ = "bestworst"


class EngineError(Error, RuntimeError):
    """The engine could not be started, or ended unexpectedly."""

    __module__ = "bestworst"


class StoppedWarning(UserWarning):
    """Paid work stopped before its end, as it does when the budget is spent."""

    __module__ = "bestworst"
