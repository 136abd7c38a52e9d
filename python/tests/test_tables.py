"""DataFrames in and out, and the errors of bad input."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import PROJECT, command

import bestworst as bw
from bestworst._data import encode, table_for_engine
from bestworst.router import Router

FACTORS = ["model", "prompt"]


@pytest.fixture(scope="module")
def scores():
    """Simulated scores with all their digits. The large model is better only on hard examples."""
    random = np.random.default_rng(1)
    rows = [
        {
            "example": f"e{example}",
            "kind": "hard" if example % 2 else "easy",
            "model": model,
            "prompt": prompt,
            "score": 0.4 * random.random()
            + 0.5 * ((model == "large") == bool(example % 2))
            + 0.1 * (model == "large"),
            "cost": {"small": 0.001, "large": 0.01}[model],
        }
        for example in range(80)
        for model in ("small", "large")
        for prompt in ("terse", "careful")
    ]
    return pd.DataFrame(rows)


def figures(result):
    return [result[field] for field in ("fit", "configs", "terms", "measures")]


def test_every_kind_of_table_gives_the_figures_of_the_command(scores, tmp_path):
    scores.to_csv("scores.csv", index=False)
    expected = figures(command("fit", "scores.csv", "--factors", "model,prompt"))
    columns = scores.to_dict("list")
    for table in (scores.set_index("example"), pl.LazyFrame(columns), tmp_path / "scores.csv"):
        assert figures(bw.fit(table, factors=FACTORS).json) == expected
    assert table_for_engine(columns) == table_for_engine(scores)


def test_a_result_has_frames_fields_and_a_report(scores):
    result = bw.fit(scores.to_dict("records"), factors=FACTORS)
    means = scores.groupby(FACTORS).score.mean()
    configs = result.configs.set_index(FACTORS)
    assert list(result.configs.columns) == [
        *["config", "model", "prompt", "verdict", "score", "score_lower", "score_upper"],
        *["examples", "cost", "error_rate"],
    ]
    assert configs.score.to_dict() == pytest.approx(means.to_dict())
    assert result.runs.groupby(FACTORS).score.mean().to_dict() == pytest.approx(means.to_dict())
    assert list(result.terms.term) == ["model", "prompt", "model:prompt"]
    assert result.decision.next_step.kind == result.json["decision"]["nextStep"]["kind"]
    assert result.json["configs"][0]["id"] in repr(result)
    result.save("report.html")
    assert Path("report.html").read_text("utf-8").startswith("<!doctype html>")
    assert pickle.loads(pickle.dumps(result)).configs.equals(result.configs)
    with pytest.raises(AttributeError, match="next_step"):
        _ = result.decision.next_stop


def test_picks_give_win_rates_in_the_library_that_came_in():
    winners = ["<b>a</b>"] * 150 + ["b"] * 50
    frame = pl.DataFrame({"model_a": "<b>a</b>", "model_b": "b", "winner": winners})
    result = bw.fit(frame)
    assert isinstance(result.configs, pl.DataFrame)
    assert result.configs["win_rate"].to_list() == pytest.approx([0.5, 0.25], abs=0.01)
    assert len(result.runs) == 400
    # All of the page is inside one attribute of a frame, which has no access to the notebook.
    assert re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]*></iframe>', result._repr_html_()
    )


def test_compare_and_route_take_frames(scores, tmp_path):
    sides = {"baseline": "large/terse", "candidate": "small/terse"}
    worse = bw.compare(scores[scores.kind == "hard"], factors=FACTORS, **sides)
    assert (bool(worse), list(worse.pairs.outcome)) == (False, ["regression"])
    assert worse.pairs.lead[0] == pytest.approx(-0.6, abs=0.1)

    routing = bw.route(scores, factors=FACTORS, segment="kind", out=tmp_path / "policy.json")
    assert routing.policy == json.loads((tmp_path / "policy.json").read_text())
    router = Router(routing.policy)
    chosen = [router.choose({"kind": kind}).levels["model"] for kind in ("easy", "hard")]
    assert chosen == ["small", "large"]
    assert len(routing.routes) == 3


def test_the_routers_log_is_read_by_its_probabilities():
    random = np.random.default_rng(1)
    router = Router.load(PROJECT / "fixtures/policy-v1.json", holdout=0.5, random=random.random)
    rows = []
    for topic in ["law", "café"] * 1000:
        # Simulated: the topic alone decides, so each config passes half of all the traffic.
        rows.append({**router.choose({"topic": topic}).record, "score": int(topic == "law")})
    log = pd.DataFrame(rows)
    result = bw.fit(log, probability="probability")
    assert log[log.config == "b"].score.mean() > 0.7
    assert list(result.configs.score) == pytest.approx([0.5] * 3, abs=0.07)
    assert (result.live.requests, len(result.runs)) == (2000, 2000)


def test_an_error_has_its_code_and_its_remedy(scores):
    with pytest.raises(bw.InputError, match=r'(?s)"model".*--factors is factors=') as caught:
        bw.fit(scores, factors="modle")
    assert caught.value.code == "unknown-column"
    assert pickle.loads(pickle.dumps(caught.value)).code == "unknown-column"
    with pytest.raises(bw.InputError, match="Infinity") as caught:
        bw.fit(scores.assign(score=[np.inf, *scores.score[1:]]), factors=FACTORS)
    assert (caught.value.code, caught.value.line) == ("bad-rows", 1)


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "duplicate-column"),
        ({"config": ["a", "b"], "score": [1]}, "bad-file"),
        ([{"config": object()}], "bad-value"),
    ],
)
def test_a_table_that_cannot_be_sent_is_refused(table, code):
    with pytest.raises(bw.InputError) as caught:
        bw.fit(table)
    assert caught.value.code == code


def test_missing_values_are_null_and_long_ids_keep_their_digits():
    frame = pd.DataFrame(
        {
            "id": [2**60 + 1, 2**60 + 2],
            "count": pd.array([1, None], dtype="Int64"),
            "day": pd.to_datetime(["2026-01-02", None]),
            "kind": pd.Categorical(["a", None]),
            "vector": [np.array([0.5, np.nan]), None],
        }
    )
    assert json.loads(encode(table_for_engine(frame)))["$columns"] == {
        "id": ["1152921504606846977", "1152921504606846978"],
        "count": [1, None],
        "day": ["2026-01-02T00:00:00", None],
        "kind": ["a", None],
        "vector": [[0.5, None], None],
    }


def test_a_node_that_is_too_old_is_refused(tmp_path, monkeypatch):
    old = tmp_path / "node"
    old.write_text("#!/bin/sh\necho v18.20.0\n")
    old.chmod(0o755)
    monkeypatch.setenv("BESTWORST_NODE", str(old))
    oldest = json.loads((PROJECT / "package.json").read_text())["engines"]["node"].lstrip(">=")
    with pytest.raises(bw.EngineError, match=f"Node {oldest} or later"):
        bw.fit("scores.csv")
