import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest


class Desk:
    """A user's folder, with the plugin in halving.py installed."""

    def __init__(self, folder, cli):
        self.folder, self._cli, self._processes = folder, cli, []
        site = folder / "site"
        (info := site / "halving-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Name: halving\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[reason_tree.adapters]\nhalving = halving:domain\n")
        shutil.copy(Path(__file__).with_name("halving.py"), site)
        self.env = {"PYTHONPATH": str(site), "HALVING_DESK": str(folder)}

    def __truediv__(self, name):
        return self.folder / name

    def run(self, *arguments, **options):
        return self._cli(*arguments, cwd=self.folder, env=self.env, **options)

    def start(self, *arguments, module="reason_tree", cwd=None):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if module == "reason_tree" else subprocess.DEVNULL,
            text=True,
        )
        self._processes.append(process)
        return process

    def write_cases(self, numbers, name="cases.jsonl", **more):
        with (self / name).open("w") as file:
            for n in numbers:
                key = {"outcome": "no_solution"} if n % 2 else {"answer": {"half": n // 2}}
                facts = {"rating": n, "tags": ["odd" if n % 2 else "even"]}
                problem = {"id": f"n{n}", "number": n, **more}
                print(json.dumps({"problem": problem, "key": key, "facts": facts}), file=file)

    def freeze(self, numbers, *flags, **more):
        """Hold out all these numbers, in order."""
        self.write_cases(numbers, **more)
        done = self.run("freeze", "halving", "cases.jsonl", "--first", "--dev", 0, *flags)
        assert done.returncode == 0, done.stderr

    def bench(self, *flags):
        return self.run("bench", "manifests/cases.json", *flags)

    def started(self):
        """Each problem begun, as its number and the process."""
        log = self / "started"
        lines = log.read_text().splitlines() if log.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def saved(self, condition="search", folder="runs/cases/holdout"):
        file = self / f"{folder}/{condition}.jsonl"
        whole_lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in whole_lines]

    def wait_for(self, find):
        deadline = time.monotonic() + 240
        while not (found := find()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found

    def close(self):
        for hold in self.folder.glob("hold-*"):
            hold.unlink()
        for process in self._processes:
            process.kill()
            process.communicate()


@pytest.fixture
def desk(tmp_path, cli):
    desk = Desk(tmp_path, cli)
    yield desk
    desk.close()
