"""The notebook, the manual's page and the wheel, each used as its reader would use it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import PROJECT, command


def test_the_notebook_runs_and_a_new_kernel_pays_for_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def execute():
        notebook = nbformat.read(PROJECT / "python/examples/durations.ipynb", as_version=4)
        notebook.cells.append(nbformat.v4.new_code_cell("result.spend.runs"))
        nbclient.execute(notebook, cwd=tmp_path)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return [output.data for output in outputs if output.output_type == "execute_result"]

    _, report, configs, _, deploy, runs = execute()
    assert re.fullmatch(r"<iframe [^<>]*&lt;svg[^<>]*></iframe>", report["text/html"])
    assert "<table" in configs["text/html"]
    assert (deploy["text/plain"], runs["text/plain"]) == ("'words/all'", str(4 * 72))
    assert execute()[-1] == runs


def test_the_manual_can_be_followed():
    shutil.copytree(PROJECT / "fixtures", "fixtures")
    page = (PROJECT / "docs/python.md").read_text("utf-8").split("\n## Programs")[0]
    names = {"__name__": "__main__"}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    names["test_adding_breaks_nothing"]()
    names["notes"].close()
    assert (names["result"].decision.deploy, names["choice"].id) == ("add", "b")


FROM_THE_WHEEL = """
import json, sys
import bestworst as bw

design = {
    "factors": {"word": ["yes", "no"]},
    "examples": [{"input": "Well?"}],
    "runner": lambda call: {"output": call["values"]["word"]},
    "metrics": {"size": {"type": "module", "module": "size.ts"}},
    "judge": {"metric": "size"},
}
assert bw.plan({**design, "runner": {"llm": {"model": "anthropic:claude-sonnet-4-6"}}}, trials=0).cost
sizes = [config["metrics"]["size"] for config in bw.run(design, trials=0).json["configs"]]
print(json.dumps([bw.__file__, sizes, bw.fit(sys.argv[1]).json["configs"]]))
"""


def test_the_wheel_works_with_no_node_on_the_path_and_nothing_beside_it(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    build = ["wheel", "--no-build-isolation", "--no-index", PROJECT / "python"]
    subprocess.run([*pip, *build], check=True)
    (wheel,) = tmp_path.glob("bestworst-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("installed")
    assert "sqlite" in Path("installed/bestworst/engine/THIRD-PARTY.txt").read_text("utf-8")

    def run(*words):
        # The tools of these tests include the package that the extra [node] brings.
        bare = {"PATH": str(tmp_path), "PYTHONPATH": str(tmp_path / "installed")}
        done = subprocess.run(
            [sys.executable, *words], env=bare, stdout=subprocess.PIPE, check=True
        )
        return json.loads(done.stdout)

    Path("size.ts").write_text("export default ({ output }: { output: string }) => output.length;")
    pairs = str(PROJECT / "fixtures/pairs.csv")
    place, sizes, configs = run("-c", FROM_THE_WHEEL, pairs)
    assert (Path(place).parents[1].name, sizes) == ("installed", [3, 2])
    expected = {each["id"]: each["utility"] for each in command("fit", pairs)["configs"]}
    # Two versions of Node may round a logarithm differently.
    assert {each["id"]: each["utility"] for each in configs} == pytest.approx(expected, rel=1e-9)
    assert Path(run("-m", "bestworst", "init", "sweep", "--json")["design"]).is_file()
