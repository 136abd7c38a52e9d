"""Has Harbor write the settings of some tasks, and then run a job on them.

No container engine is needed: `Box` stands in for one. The trials, the verifier and the totals are Harbor's own.
"""

import asyncio
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.agents.nop import NopAgent
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.job import Job
from harbor.models.job.config import JobConfig
from harbor.models.task.config import TaskConfig
from harbor.models.task.task import Task


class Box(BaseEnvironment):
    """One shell that lasts for the trial, with the host's programs and no network."""

    capabilities = EnvironmentCapabilities()

    @staticmethod
    def type():
        return "box"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        self.root, self.numbers = Path(tempfile.mkdtemp(dir=".")).resolve(), count()
        shutil.copytree(self.environment_dir, self.root / "app")
        (self.root / "tmp").mkdir()
        system = [
            path for path in ["/usr", "/bin", "/lib", "/lib64", "/etc"] if Path(path).exists()
        ]
        words = ["bwrap", "--unshare-all", "--die-with-parent", "--bind", self.root, "/"]
        words += [word for path in system for word in ["--ro-bind", path, path]]
        words += ["--dev", "/dev", "--proc", "/proc", "--chdir", "/app", "bash"]
        self.shell = subprocess.Popen(words, stdin=subprocess.PIPE, text=True)
        await self.ensure_dirs(self._mount_targets(writable_only=True))

    async def stop(self, delete):
        self.shell.communicate()

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        name = f"tmp/{next(self.numbers)}"
        variables = [f"{key}={value}" for key, value in (self._merge_env(env) or {}).items()]
        words = shlex.join(["env", *variables, "bash", "-c", command])
        script = f"({words} >/{name}.out 2>&1; echo $? >/{name}.new; mv /{name}.new /{name}) </dev/null &"
        print(script, file=self.shell.stdin, flush=True)
        while not (self.root / name).exists():
            await asyncio.sleep(0.02)
        status, output = [(self.root / path).read_text() for path in [name, f"{name}.out"]]
        return ExecResult(stdout=output, return_code=int(status))

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, f"{self.root}{target_path}")

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, f"{self.root}{target_dir}", dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(f"{self.root}{source_path}", target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(f"{self.root}{source_dir}", target_dir, dirs_exist_ok=True)


class Scripted(NopAgent):
    """Runs the task's own agent.sh."""

    @staticmethod
    def name():
        return "scripted"

    async def run(self, instruction, environment, context):
        if (await environment.exec("bash agent.sh")).return_code != 0:
            raise NonZeroAgentExitCodeError("It failed.")


def write_settings():
    """Harbor's model checks each settings.json, and writes it out as task.toml."""
    for path in Path().glob("*/*/settings.json"):
        config = TaskConfig.model_validate_json(path.read_text())
        path.with_name("task.toml").write_text(config.model_dump_toml())
    sections = ["agent", "verifier", "environment", "solution"]
    inner = [
        f"{name}.{key}"
        for name in sections
        for key in type(getattr(TaskConfig(), name)).model_fields
    ]
    return [name for name in TaskConfig.model_fields if name not in sections] + inner


async def run_job():
    tasks = sorted(Path("tasks").iterdir())
    config = JobConfig(
        job_name="job",
        quiet=True,
        environment={"import_path": "harbor_job:Box"},
        agents=[{"name": "oracle"}, {"name": "nop"}, {"import_path": "harbor_job:Scripted"}],
        tasks=[{"path": path} for path in tasks],
    )
    result = await (await Job.create(config)).run()
    rewards = {path.name: {} for path in tasks}
    for trial in result.trial_results:
        given = trial.verifier_result.rewards["reward"] if trial.reward_valid else None
        rewards[trial.task_name][trial.agent_info.name] = given
    return {
        "rewards": rewards,
        "instructions": {path.name: Task(path).instruction.strip() for path in tasks},
        "means": {
            key.split("__")[0]: stats.metrics[0] for key, stats in result.stats.evals.items()
        },
    }


if __name__ == "__main__":
    names = write_settings()
    print(json.dumps(asyncio.run(run_job()) if sys.argv[1] == "job" else names))
