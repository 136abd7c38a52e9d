"""An edit must change a function's fingerprint, and nothing else may."""

import json
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import script

import bestworst as bw
from bestworst._fingerprint import Fingerprint

# Each defines `agent`, and is edited by putting NEW for OLD.
CELLS = {
    "body": "def agent(call): return 'OLD'",
    "keyword": "def agent(call): return dict(OLD=1)",
    "inner function": "def agent(call): return [(lambda: 'OLD')() for _ in call]",
    "helper": "def helper(): return 'OLD'\nasync def agent(call): return helper()",
    "recursion": "def a(): return b() or 'OLD'\ndef b(): return a\ndef agent(call): return b",
    "global": "WORDS = {'a': [{'OLD', 'x', 'y', 'z'}]}\ndef agent(call): return WORDS",
    "global in a comprehension": "A = 'OLD'\ndef agent(call): return [A for _ in call]",
    "closure": "def make(word): return lambda call: word\nagent = make('OLD')",
    "default": "def agent(call, word='OLD'): return word",
    "keyword default": "def agent(call, *, word='OLD'): return word",
    "two defaults of one code": """
        both = [lambda word=word: word for word in ('x', 'OLD')]
        def agent(call): return both""",
    "partial": "agent = functools.partial(lambda word, call: word, 'OLD')",
    "method": """
        class Bot:
            def __init__(self, word): self.word = word
            def reply(self, call): return self.word
        agent = Bot('OLD').reply""",
    "inherited property": """
        class Base(abc.ABC):
            @property
            def word(self): return 'OLD'
        class Bot(Base):
            def __call__(self, call): return super().word
        agent = Bot()""",
    "slots": """
        @dataclasses.dataclass(slots=True)
        class Bot:
            word: str
            tool: object = lambda: 1
            def __call__(self, call): return self.word
        agent = Bot('OLD')""",
    "enum": "class Tone(enum.Enum): A = 'OLD'\ndef agent(call): return Tone.A.value",
    "cached helper": """
        @functools.lru_cache
        def helper(): return 'OLD'
        def agent(call): return helper()""",
    "decorated": """
        @contextlib.contextmanager
        def helper(): yield 'OLD'
        def agent(call): return helper()""",
    "tool's docstring": "def tool():\n    'OLD'\ndef agent(call): return [tool]",
    "pattern": "WORD = re.compile('OLD').match\ndef agent(call): return WORD('')",
    "library's object": "T = string.Template('OLD')\ndef agent(call): return T",
    "array": "import numpy\nA = numpy.array(['OLD'])\ndef agent(call): return A",
    "frame": "import pandas\nF = pandas.DataFrame({'a': ['OLD']})\ndef agent(call): return F",
    "environment": "os.environ['MODEL'] = 'OLD'\ndef agent(call): return os.getenv('MODEL')",
    "context": "V = contextvars.ContextVar('v', default='OLD')\ndef agent(call): return V.get()",
    "beside machinery": """
        lock, log, rng = threading.Lock(), logging.getLogger('a'), random.Random()
        def agent(call): return lock, log, rng, sys.stderr, 'OLD'""",
}
PRELUDE = """
import abc, contextlib, contextvars, dataclasses, enum, functools, logging
import os, random, re, string, sys, threading
"""


def define(source, namespace=None):
    """Runs some code as a notebook runs a cell."""
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    exec(PRELUDE + textwrap.dedent(source), namespace)
    return namespace


def digest(function, ignored=()):
    found = Fingerprint(function, ignored)
    found.require_complete("runner")
    return found.digest


@pytest.fixture(autouse=True)
def restore_environment(monkeypatch):
    monkeypatch.setenv("MODEL", "")


@pytest.mark.parametrize("name", CELLS)
def test_an_edit_changes_it(name):
    old = digest(define(CELLS[name])["agent"])
    assert digest(define(CELLS[name].replace("OLD", "NEW"))["agent"]) != old


def test_a_restart_a_comment_and_other_cells_do_not():
    cells = [
        f"{PRELUDE}\nunused = 1\n# A note.\n{textwrap.dedent(cell)}" for cell in CELLS.values()
    ]
    restarted = script(
        """
        import json, sys
        from bestworst._fingerprint import Fingerprint
        for cell in json.load(sys.stdin):
            exec(cell, namespace := {"__name__": "__main__"})
            print(Fingerprint(namespace["agent"], []).digest)
        """,
        PYTHONHASHSEED="7",
    )
    theirs = restarted.communicate(json.dumps(cells))[0].split()
    ours = {name: digest(define(cell)["agent"]) for name, cell in CELLS.items()}
    assert dict(zip(CELLS, theirs, strict=True)) == ours


@pytest.mark.parametrize(
    "cell",
    [
        "import helpers\ndef agent(call): return helpers.reply()",
        "from helpers import reply\ndef agent(call): return reply()",
        "import helpers\ndef agent(call): return getattr(helpers, call)()",
        "def agent(call):\n    from helpers import reply\n    return reply()",
        "def agent(call):\n    import helpers\n    return helpers.reply()",
    ],
)
def test_a_module_of_the_users_counts_as_it_is_loaded(cell, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = "WORD = {!r}\ndef reply(): return WORD"
    Path("helpers.py").write_text(source.format("old"))
    old = digest(define(cell)["agent"])
    Path("helpers.py").write_text(source.format("new"))
    assert digest(define(cell)["agent"]) == old  # The old code is what would run.
    del sys.modules["helpers"]
    assert digest(define(cell)["agent"]) != old
    del sys.modules["helpers"]


STATEFUL = """
    import sqlite3
    cache, connection = {}, None
    class Bot:
        def __init__(self, word): self.word, self.calls = word, 0
        def __call__(self, call, seen=[]):
            global connection
            connection = connection or sqlite3.connect(':memory:')
            self.calls += 1
            seen.append(len(seen))
            return cache.setdefault(self.calls, self.word)
    agent = Bot('OLD')
"""


def test_what_the_calls_change_is_no_edit_but_what_the_user_changes_is():
    namespace = define(STATEFUL)
    agent = namespace["agent"]
    first = digest(agent)
    for _ in range(2):
        found = Fingerprint(agent, [])
        agent({})
        found.excuse_changes()
        assert digest(agent) == first
    agent.word = "NEW"
    assert digest(agent) == digest(define(STATEFUL.replace("OLD", "NEW"))["agent"]) != first
    agent.word, namespace["cache"][1] = "OLD", "by hand"
    assert digest(agent) != first
    namespace["connection"].close()


def test_a_log_or_a_counter_that_is_never_read_does_not_count():
    cell = "log, n = [], 0\ndef agent(call):\n    global n\n    n += 1\n    log.append(call)"
    agent = define(cell)["agent"]
    before = digest(agent)
    agent("tried by hand")
    assert digest(agent) == before


@pytest.mark.parametrize(("name", "is_edit"), [("MY_API_KEY", False), ("PROMPT_KEY", True)])
def test_a_new_api_key_is_no_edit(name, is_edit, monkeypatch):
    def with_key(key):
        monkeypatch.setenv(name, key)
        cell = f"key = os.environ[{name!r}]\ndef agent(call): return key, os.getenv({name!r})"
        return digest(define(cell)["agent"])

    assert (with_key("a" * 20) != with_key("b" * 20)) == is_edit


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("rows = (x for x in 'a')\ndef helper(): return rows\ndef agent(call): helper()", "rows"),
        ("def agent(call): return globals()[call]", "globals"),
        ("import importlib\ndef agent(call): importlib.import_module(call)", "import_module"),
    ],
)
def test_what_cannot_be_seen_is_refused_until_it_is_named(cell, name):
    agent = define(cell)["agent"]
    with pytest.raises(bw.InputError, match=rf'"ignore": \["{name}"\]') as caught:
        bw.run({"factors": {"a": [1, 2]}, "runner": agent})
    assert caught.value.code == "cannot-fingerprint"
    assert digest(agent, [name]) != digest(define("def agent(call): pass")["agent"], [name])
