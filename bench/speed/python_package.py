"""Times the Python package in a process that has already started, as a notebook's has."""

import sys
import time

import pandas as pd

import bestworst as bw


def agent(call):
    return {"output": call["example"]["input"]}


task, argument = sys.argv[1:]
if task == "fit":
    frame = pd.read_csv(argument)
    started = time.perf_counter()
    result = bw.fit(frame)
else:
    ids = range(int(argument))
    design = {
        "factors": {"config": ["a", "b"]},
        "examples": [{"id": f"e{i}", "input": f"q{i}", "expected": f"q{i}"} for i in ids],
        "runner": agent,
        "judge": {"metric": "exact"},
    }
    started = time.perf_counter()
    result = bw.run(design, concurrency=1, trials=0, progress=False)
print(time.perf_counter() - started, result.json["configs"][0]["id"])
