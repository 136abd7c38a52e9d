"""The router, held to the TypeScript one."""

import base64
import dataclasses
import enum
import json
import random
import struct
import subprocess
import sys
import uuid

import numpy as np
import pytest
from conftest import PROJECT

import bestworst.router
from bestworst._node import find_node
from bestworst.router import Router

V1 = json.loads((PROJECT / "fixtures/policy-v1.json").read_text("utf-8"))
V2 = json.loads((PROJECT / "tests/released/policy-v2/policy.json").read_text("utf-8"))

SETTINGS = [
    {},
    {"explore": 0.3},
    {"holdout": 0.2},
    {"holdout": 0.2, "explore": 0.3, "sticky": "user"},
    {"explore": 1, "sticky": "user"},
    {"holdout": 1, "sticky": "user"},
]
TOPICS = [
    "law",
    " law\ufeff",
    "law\x1c",
    "café",
    "cafe\u0301",
    "TRUE",
    True,
    2.0,
    1e-7,
    None,
    [],
    "x",
]
WORDS = [
    "law",
    "Contract",
    "42",
    "İstanbul",
    "ΟΔΟΣ",
    "ﬁn",
    "\uff12\uff10",
    "合同",
    "😀",
    "\ud83d",
    "a-b",
]


def with_model(kind, size):
    """The policy of version 1, with a simulated model, and routes for values that are no text."""
    rng = random.Random(kind)
    configs = [
        {
            "id": config["id"],
            "bias": rng.gauss(0, 0.1),
            "scale": 1e-4,
            "perLogLength": rng.gauss(0, 0.1),
            "perLength": rng.gauss(0, 1e-4),
            "weights": base64.b64encode(
                struct.pack(f"<{size}h", *(rng.randint(-9999, 9999) for _ in range(size)))
            ).decode(),
        }
        for config in V1["configs"]
    ]
    more = [
        {**V1["routes"][0], "when": [value], "offsets": [0.2, -0.1, 0]}
        for value in ("true", "2", "1e-7", "")
    ]
    text = {"field": "input", "kind": kind, "size": size, "lengths": [5, 5000], "configs": configs}
    return {**V1, "version": 2, "text": text, "routes": V1["routes"] + more}


def request_of(rng, policy):
    def text():
        return " ".join(rng.choices(WORDS, k=2500 if rng.random() < 0.002 else rng.randint(0, 6)))

    inputs = [
        text,
        text,
        lambda: [{"role": rng.choice(["user", "assistant", None]), "content": text()}, text()],
        lambda: [{"content": [{"text": text()}, {"image": 1}, "bare"]}, {"content": None}],
        lambda: {"question": text(), "10": text(), "2": text(), "n": 1},
        lambda: [rng.gauss(0, 1) for _ in range(3)],
        lambda: rng.choice([7, None, [1, 2, True], [1, 2, 3]]),
    ]
    number = rng.randrange(2000)
    user = rng.choice([f"user-{number}", f"😀{number}", number, number / 8, 1e21, "", None, {}])
    return {
        "fields": {"topic": rng.choice(TOPICS), "input": rng.choice(inputs)(), "user": user},
        "down": [config["id"] for config in policy["configs"] if rng.random() < 0.15],
        "router": rng.randrange(len(SETTINGS)),
        "draw": rng.random(),
    }


@pytest.mark.parametrize(
    ("policy", "count"),
    [(V1, 10_000), (V2, 10_000), (with_model("text", 256), 3000), (with_model("numbers", 3), 3000)],
    ids=["version 1", "version 2", "text with segments", "numbers"],
)
def test_both_routers_give_the_same_choices(policy, count):
    rng = random.Random(1)
    requests = [request_of(rng, policy) for _ in range(count)]
    theirs = subprocess.run(
        [find_node(), PROJECT / "python/tests/choices.mjs"],
        input=json.dumps({"policy": policy, "settings": SETTINGS, "requests": requests}).encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    drawn = {}
    routers = [Router(policy, **options, random=lambda: drawn["draw"]) for options in SETTINGS]
    served = set()
    for request, expected in zip(requests, json.loads(theirs.stdout), strict=True):
        drawn.update(request)
        choice = routers[request["router"]].choose(request["fields"], down=request["down"])
        assert {**vars(choice), "fallbacks": list(choice.fallbacks)} == expected, request
        is_sticky = choice.record["sticky"] is not None
        served.add((choice.id, is_sticky, choice.id == choice.record["policyChoice"]))
    assert len(served) == 4 * len(policy["configs"])


def test_pythons_own_values_are_read_as_their_text():
    topic = enum.Enum("Topic", {"LAW": "law"})
    router = Router(V1, sticky="user")
    user = uuid.UUID(int=7)
    plain = router.choose({"topic": "law", "user": str(user)})
    assert router.choose({"topic": topic.LAW, "user": user}) == plain
    assert router.choose({"user": np.int64(7)}) == router.choose({"user": "7"})
    assert router.choose({"user": float("nan"), "topic": object()}) == router.choose(None)
    assert json.loads(json.dumps(dataclasses.asdict(plain)))["id"] == "b"
    numbers = Router(with_model("numbers", 3))
    for vector in ([9, 0, 0], [-9, 0, 0]):
        assert numbers.choose({"input": np.array(vector)}) == numbers.choose({"input": vector})


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("policy.json", {}, "Router.load"),
        ({**V1, "version": 3}, {}, "Upgrade"),
        ({**V1, "format": "other"}, {}, "not a routing policy"),
        ({**V1, "routes": V1["routes"] * 2}, {}, "twice"),
        ({**V1, "configs": []}, {}, "not among its configs"),
        ({**V2, "text": {**V2["text"], "size": 4}}, {}, "not whole"),
        (V1, {"holdout": 5}, "from 0 to 1"),
        (V1, {"explore": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_bad_policy_or_option_is_refused_at_the_start(policy, options, message):
    with pytest.raises(ValueError, match=message):
        Router(policy, **options)


def test_it_needs_the_standard_library_alone():
    policy = PROJECT / "fixtures/policy-v1.json"
    use = f"print(Router.load({str(policy)!r}).choose({{'topic': 'law'}}).id)"
    by_itself = f"import runpy; Router = runpy.run_path({bestworst.router.__file__!r})['Router']"
    for load in ("from bestworst.router import Router", by_itself):
        said = subprocess.run(
            [sys.executable, "-S", "-c", f"{load}; {use}"],
            capture_output=True,
            text=True,
            check=True,
        )
        assert said.stdout == "b\n"
