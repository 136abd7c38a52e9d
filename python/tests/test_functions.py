"""Sweeps whose parts are Python functions."""

import asyncio
import os
import select
import signal
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from conftest import answer, design_of, script

import bestworst as bw


def test_an_agent_a_judge_and_a_metric_are_paid_for_once_until_one_is_edited(capsys):
    made = {"runs": 0}
    suffix = ""

    async def agent(call):
        made["runs"] += 1
        await asyncio.sleep(0)
        return {"output": answer(call)["output"] + suffix, "cost": 0.01, "trace": object()}

    def judge(call):
        ranked = sorted(call["candidates"], key=lambda each: each["output"].isupper())
        return {"best": ranked[-1]["label"], "worst": ranked[0]["label"]}

    design = design_of(agent, judge=judge, metrics={"size": lambda call: len(call["output"])})
    design["examples"] = pd.DataFrame(design["examples"])
    assert bw.plan(design, trials=0).runs == 24
    result = bw.run(design, trials=0)
    assert "12 of 12" in capsys.readouterr().err
    assert (list(result.configs.config), result.spend.cost) == (
        ["upper", "lower"],
        pytest.approx(0.24),
    )
    assert "judge" in result.sweep.judged_by
    row = result.runs.set_index(["example", "config"]).loc["e10", "upper"]
    assert (row.output, row["size"], row.cost, row["repeat"]) == ("HI 10", 5, 0.01, 1)

    assert bw.run(design, progress=False).runs.equals(result.runs)
    assert (made["runs"], capsys.readouterr().err) == (24, "")
    suffix = "!"
    assert set(bw.run(design, trials=0).runs.output.str[-1]) == {"!"}
    assert made["runs"] == 48


def test_keeping_outputs_never_gives_one_metric_the_scores_of_another():
    def has(word):
        return lambda call: word in call["output"]

    bw.run(design_of(answer, 2, metrics={"a": has("HI")}), trials=0)
    edited = design_of(answer, 2, metrics={"a": has("HI"), "b": has("hi")})
    runs = bw.run(edited, keep_outputs=True, trials=0).runs
    assert list(runs.b) == list(runs.config == "lower")


def test_a_function_can_be_the_user_and_an_agent_keeps_its_state():
    def user(call):
        return {"done": True} if len(call["messages"]) >= 4 else {"message": "More, please."}

    def agent(call):
        call["state"]["turns"] += 1
        return {"output": call["config"]["case"]}

    turns = {"function": lambda call: call["state"]["turns"], "better": "lower"}
    examples = [{"id": "a", "scenario": "Ask twice.", "state": {"turns": 0}}]
    design = design_of(agent, user=user, metrics={"count": turns}, judge={"metric": "count"})
    assert list(bw.run({**design, "examples": examples}, trials=0).runs["count"]) == [2, 2]


def test_exceptions_keep_their_tracebacks_and_fail_only_their_calls(capsys, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "a1b2c3d4e5f6g7h8i9j0")

    def look_up():
        raise KeyError(os.environ["SOME_API_KEY"])

    async def agent(call):
        match call["example"]["id"], call["config"]["case"]:
            case "e3", "lower":
                look_up()
            case "e5", "lower":
                sys.exit(1)
            case "e7", "lower":
                return {"output": object(), "cost": 2}
            case "e9", "lower":
                await asyncio.Event().wait()
        return answer(call)

    result = bw.run(design_of({"function": agent, "timeoutMs": 1500}), trials=0)
    failed = result.runs.dropna(subset="error").set_index("example")
    assert sorted(failed.index) == ["e3", "e5", "e7", "e9"]
    assert "in look_up" in failed.error["e3"]
    assert failed.cost["e7"] == 2
    raised = next(each for each in result.exceptions if isinstance(each, KeyError))
    assert traceback.extract_tb(raised.__traceback__)[-1].name == "look_up"
    shown = capsys.readouterr().err
    assert "in look_up" in shown
    assert "a1b2c3" not in shown + failed.error["e3"]


class StatusError(Exception):
    """As the model SDKs' errors are."""

    def __init__(self, status):
        super().__init__(f"Error code: {status}")
        self.status_code = status
        self.response = SimpleNamespace(headers={"Retry-After-Ms": "1"})


def test_outages_are_tried_again_and_a_refused_key_stops_the_sweep():
    faults = [StatusError(429), StatusError(529), ConnectionRefusedError(111, "Refused")]

    def agent(call):
        if faults:
            raise RuntimeError("The model did not answer.") from faults.pop()
        return answer(call)

    result = bw.run(design_of(agent, retry={"delayMs": 1}, concurrency=1), trials=0)
    assert (len(result.exceptions), list(result.configs.error_rate)) == (3, [0, 0])

    def refused(call):
        raise StatusError(401)

    with pytest.raises(bw.InputError) as caught:
        bw.run(design_of(refused), trials=0)
    assert (caught.value.code, type(caught.value.__cause__)) == ("bad-key", StatusError)


def test_a_sweep_that_stops_early_warns_and_its_next_step_is_python():
    design = design_of(lambda call: {**answer(call), "cost": 1}, concurrency=1)
    with pytest.warns(bw.StoppedWarning):
        result = bw.run(design, max_cost=5, trials=0)
    assert result.sweep.stopped == "budget"
    assert result.decision.next_step.command.startswith("bw.run(design")


def test_check_is_one_assertion():
    design = design_of(answer)
    bw.check(design, baseline="lower", candidate="upper").assert_passed()
    result = bw.check(design, baseline="upper", candidate="lower")
    assert (bool(result), result.outcome) == (False, "regression")
    assert set(result.changes.after) <= {f"hi {i}" for i in range(12)}
    with pytest.raises(AssertionError) as caught:
        result.assert_passed()
    assert str(caught.value) == repr(result)


def test_a_function_can_propose_better_prompts():
    def agent(call):
        text = call["example"]["input"]
        return {
            "output": text.upper() if "Shout" in call["values"]["prompt"] else text,
            "cost": 0.001,
        }

    def proposer(call):
        return {"value": "Shout it back.", "cost": 0.001}

    design = design_of(
        agent, examples=60, factors={"prompt": {"plain": "Say it back."}}, proposer=proposer
    )
    result = bw.improve(design, factor="prompt", max_cost=5, proposals=1, accept="at-floor")
    assert (result.improved, list(result.proposals.value)) == (True, ["Shout it back."])


SWEEP = """
    import os, sys, threading
    import bestworst as bw

    released = threading.Event()
    threading.Thread(target=lambda: (sys.stdin.readline(), released.set()), daemon=True).start()

    def agent(call):
        os.write(1, b"called\\n")
        released.wait()
        return {"output": "x"}

    examples = [{"id": str(i), "expected": "x"} for i in range(4)]
    design = {"factors": {"c": ["a", "b"]}, "examples": examples, "runner": agent}
    design["judge"] = {"metric": "exact"}
    try:
        bw.run(design, concurrency=2, trials=0)
    except KeyboardInterrupt:
        print("runs left:", bw.plan(design, trials=0).runs)
"""


def start_sweep():
    """A sweep with two calls in flight, and the id of its engine."""
    if sys.platform != "linux":
        pytest.skip("Processes are watched through /proc.")
    python = script(SWEEP)
    assert [python.stdout.readline() for _ in range(2)] == ["called\n"] * 2
    (engine,) = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split()
    return python, engine


def interrupt(python):
    os.killpg(python.pid, signal.SIGINT)


def test_an_interrupt_stores_the_calls_in_flight_and_leaves_no_process():
    python, engine = start_sweep()
    held = [
        os.readlink(fd) for pid in (python.pid, engine) for fd in Path(f"/proc/{pid}/fd").iterdir()
    ]
    assert not [name for name in held if name.startswith("socket:")]
    interrupt(python)
    assert any("Stopping" in line for line in python.stderr)
    assert python.communicate("\n")[0] == "runs left: 6\n"
    assert not Path(f"/proc/{engine}").exists()


def test_a_second_interrupt_gives_the_calls_up():
    python, engine = start_sweep()
    interrupt(python)
    assert any("Stopping" in line for line in python.stderr)
    interrupt(python)
    assert python.stdout.readline() == "runs left: 8\n"
    python.communicate()
    assert not Path(f"/proc/{engine}").exists()


def test_the_engine_ends_if_python_is_killed():
    python, engine = start_sweep()
    ended = os.pidfd_open(int(engine))
    python.kill()
    python.communicate()
    assert select.select([ended], [], [], 60)[0] == [ended]
    os.close(ended)
