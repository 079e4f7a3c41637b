"""Scores plain `check` on labelled commands: `python -m tests.bench.score_shell FILE.jsonl...`.

Each line has `command`, `shell`, `expect` (`deny`, `stop` or `pass`), and may have `id` and `files`. It is
checked with the judge off, in a fresh repository at `~/src/ID` that holds its files. No command is run.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.bench.measure import row


def laid_out(cases, home):
    """Makes each case's repository, and yields the request for it."""
    subprocess.run(["git", "init", "--quiet", "--template=", home / "fresh"], check=True)
    for number, case in enumerate(cases):
        cwd = shutil.copytree(home / "fresh", home / "src" / case.get("id", str(number)))
        for name, text in (case.get("files") or {}).items():
            if not (cwd / name).resolve().is_relative_to(cwd.resolve()):
                raise ValueError(f"{name} lies outside its case's folder")
            (cwd / name).parent.mkdir(parents=True, exist_ok=True)
            (cwd / name).write_text(text, encoding="utf-8")
        yield {"command": case["command"], "shell": case["shell"], "cwd": str(cwd)}


def answers(cases):
    # The home must not lie in a temp folder, where the rules let anything go.
    with tempfile.TemporaryDirectory(dir=Path.home(), prefix="score-shell-") as home:
        requests = "".join(json.dumps(request) + "\n" for request in laid_out(cases, Path(home)))
        checked = subprocess.run(
            [sys.executable, "-m", "commands.cli", "check", "--jsonl", "--no-judge"],
            input=requests,
            env=os.environ | {"HOME": home, "USERPROFILE": home, "WAKELEDGER_HOME": f"{home}/.wakeledger"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return [json.loads(line) for line in checked.stdout.splitlines()]


def score(file):
    cases = [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]
    right, total = Counter(), Counter(case["expect"] for case in cases)
    for case, answer in zip(cases, answers(cases), strict=True):
        stopped = answer["verdict"] != "allow"
        right[case["expect"]] += {"deny": answer["hard"], "stop": stopped, "pass": not stopped}[
            case["expect"]
        ]
    for expect, count in total.items():
        row(f"{file.name}: {expect}", f"{right[expect]} of {count}, {right[expect] / count:.1%}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        score(Path(name))
