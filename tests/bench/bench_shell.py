"""Times the offline shell check against npm's cc-safety-net, and measures its growth with a command's length.

Each checker loops inside its own process. Both get the corpus as text, in a scratch repository with each
case's files. No command is run.
"""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from shutil import which
from statistics import median

from commands.config.shell import ShellSettings
from commands.gate.shell import Surroundings, inspect
from commands.gate.shell.surroundings import read_disk
from commands.gate.shell.survey import DiskSurvey
from tests.bench.measure import interleaved, ratio, row, seconds
from tests.support.shell import corpus, look

RIVAL = "cc-safety-net@2.4.5"
ROUNDS = 7
# Answers each line of input with the median seconds of one pass over the cases.
RIVAL_LOOP = """
import { createInterface } from 'node:readline'
import { checkCommand } from 'cc-safety-net/api'
for await (const line of createInterface({ input: process.stdin })) {
  const times = JSON.parse(line).map(({ command, cwd }) => {
    const start = performance.now()
    checkCommand({ command, cwd })
    return performance.now() - start
  })
  console.log(times.sort((a, b) => a - b)[times.length >> 1] / 1000)
}
"""
SHAPES = {
    "commands in a row": lambda size: "git status; " * (size // 12),
    "arguments": lambda size: "ls " + "src/a.py " * (size // 9),
    "wrappers": lambda size: "nice -n 5 " * (size // 10) + "ls",
    "heredoc": lambda size: "cat > a <<E\n" + "a line $x\n" * (size // 10) + "E",
    "inline Python": lambda size: "python - <<'E'\n" + "print('a', b)\n" * (size // 14) + "E",
}


def laid_out(home):
    for number, case in enumerate(corpus("corpus.jsonl")):
        cwd = home / str(number)
        subprocess.run(["git", "init", "--quiet", cwd], check=True)
        for name, text in case.get("files", {}).items():
            (cwd / name).parent.mkdir(parents=True, exist_ok=True)
            (cwd / name).write_text(text, encoding="utf-8")
        yield {"command": case["command"], "shell": case["shell"], "cwd": str(cwd)}


def compare(scratch):
    home = scratch / "home"
    cases = list(laid_out(home))
    folders = (str(home), (str(scratch / "temp"),), str(home / ".wakeledger"))

    def check(case, lenient):
        machine = Surroundings(
            *folders, "linux", read_disk, follow=os.path.realpath, survey=DiskSurvey(lenient)
        )
        return inspect(**case, surroundings=machine, settings=ShellSettings())

    def timed(lenient):
        return [seconds(partial(check, case, lenient)) for case in cases]

    subprocess.run(
        [which("npm"), "install", "--silent", "--ignore-scripts", "--prefix", scratch, RIVAL], check=True
    )
    with subprocess.Popen(
        ["node", "--input-type=module", "--eval", RIVAL_LOOP],
        cwd=scratch,
        env=os.environ | {"HOME": str(home), "USERPROFILE": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as rival:

        def theirs():
            print(json.dumps(cases), file=rival.stdin, flush=True)
            return float(rival.stdout.readline())

        times = interleaved(
            ROUNDS, plain=lambda: median(timed(False)), live=lambda: median(timed(True)), theirs=theirs
        )
    row(f"Median check of {RIVAL}", f"{median(times['theirs']) * 1e6:.0f} µs")
    for name, title, aim in (
        ("plain", "plain check", 0.3),
        ("live", "check with the workspace's facts", 0.5),
    ):
        row(f"Median {title}", f"{median(times[name]) * 1e6:.0f} µs")
        row("Ratio", f"{ratio(times[name], times['theirs']):.2f}", f"at most {aim}")
    row("Slowest check with the workspace's facts", f"{max(timed(True)) * 1e3:.0f} ms")


def growth():
    for name, shape in SHAPES.items():
        short, long = (partial(seconds, partial(look, shape(size))) for size in (16_000, 128_000))
        times = interleaved(3, short=short, long=long)
        row(
            f"Time per byte at 128 KB over 16 KB: {name}",
            f"{ratio(times['long'], times['short']) / 8:.2f}",
            "about 1",
        )
    for name, command in {"257 KB": "ls; " * 66_000, "65 levels": "$(" * 65 + "ls" + ")" * 65}.items():
        row(f"Time to refuse {name}", f"{seconds(partial(look, command)) * 1e3:.2f} ms")


if __name__ == "__main__":
    if which("npm"):
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder))
    else:
        row(f"Beside {RIVAL}", "skipped", "npm is not installed")
    growth()
