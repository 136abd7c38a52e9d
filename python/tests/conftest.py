import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from bestworst._node import engine_command

PROJECT = Path(__file__).resolve().parents[2]
PYTHON_PATH = str(PROJECT / "python/src")


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", PYTHON_PATH)
    # Tests talk only to loopback, and reading these slows the start of every engine.
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("BESTWORST_REQUIRE_ALL"):
        report.outcome = "failed"
    return report


def command(*words):
    """The JSON of the command as npm builds it, which shares no bundle with the package."""
    node, _ = engine_command("cli")
    main = PROJECT / "dist/cli/main.js"
    done = subprocess.run([node, main, *words, "--json"], capture_output=True, check=False)
    return json.loads(done.stdout)


def script(source, **environment):
    """Starts some Python in a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(source)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **environment},
        start_new_session=True,
    )


def design_of(runner, examples=12, **more):
    """The config "upper" gives the expected answers, if the runner does as `answer` does."""
    return {
        "name": "shout",
        "factors": {"case": ["upper", "lower"]},
        "examples": [
            {"id": f"e{i}", "input": f"Hi {i}", "expected": f"HI {i}"} for i in range(examples)
        ],
        "runner": runner,
        "judge": {"metric": "exact"},
        **more,
    }


def answer(call):
    return {"output": getattr(call["example"]["input"], call["config"]["case"])()}
