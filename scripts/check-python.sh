#!/usr/bin/env bash
# Checks all the Python in the repository, and tests the package. The engine must have been built.
# The tools are installed once, outside the project. With --install, that is all that it does.
set -euo pipefail
cd "$(dirname "$0")/../python"

pins=$( (python3 --version; cat requirements-check.txt) | cksum | cut -d " " -f 1)
tools="${XDG_CACHE_HOME:-$HOME/.cache}/bestworst/python-$pins"
if [ ! -f "$tools/installed" ]; then
  python3 -m venv --clear "$tools"
  "$tools/bin/python" -m pip install --quiet --disable-pip-version-check -r requirements-check.txt
  touch "$tools/installed"
fi
[ "${1:-}" != --install ] || exit 0

"$tools/bin/ruff" check ..
"$tools/bin/ruff" format --check ..
"$tools/bin/mypy" --cache-dir "$tools/mypy"
"$tools/bin/python" -m pytest --quiet "$@"
