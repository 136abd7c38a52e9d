"""The `bestworst` command, from the engine in this package."""

import os
import signal
import subprocess
import sys

from ._errors import Error
from ._node import engine_command


def main() -> None:
    try:
        command = [*engine_command("cli"), *sys.argv[1:]]
    except Error as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    if os.name == "posix":
        os.execv(command[0], command)
    # Ctrl-C reaches the engine too, which ends once its calls in flight are stored.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
