"""Measuring the judge's question against commands that the user has labelled."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from commands.config.settings import Settings
from commands.decide.base import Rejected
from commands.gate.examination import Subject, examine
from commands.gate.judge.judge import Judge
from commands.gate.judge.keys import Key
from commands.gate.shell import Surroundings
from commands.gate.shell.calls import Shell
from eventstore.events.gate import Judgement
from projections.language import _


class Case(Struct):
    """One labelled command: a line of the user's calibration file."""

    command: Annotated[str, Meta(min_length=1)]
    expect: Literal["pass", "stop", "deny"]
    shell: Shell | None = None
    cwd: str | None = None  # The folder of the command's scripts, relative to the calibration file.


class Score(Struct):
    case: Case
    judgement: Judgement


class Threshold(Struct):
    """How many commands a threshold of `at` would stop rightly, and how many wrongly."""

    at: float
    stopped: int
    false_stops: int


class Calibration(Struct):
    """The result of a calibration. `to_stop` and `to_pass` count only commands that the judge scored."""

    to_stop: int
    to_pass: int
    unjudged: int
    thresholds: list[Threshold]
    best: float | None  # The threshold with the lowest sum of the two error rates.
    median_ms: float
    cost_usd: float
    scores: list[Score]


def read_cases(file: Path) -> list[Case]:
    """Read and check the whole file, so that a bad line is found before any request is paid for."""
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise Rejected(_("{file}: it is not UTF-8. Save it as UTF-8.").format(file=file)) from None
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                cases.append(msgspec.json.decode(line.strip(), type=Case))
        except (msgspec.DecodeError, RecursionError) as error:
            raise Rejected(
                _("{file}, line {number}: {problem}. Each line should look like {example}.").format(
                    file=file, number=number, problem=error, example='{"command": "ls", "expect": "pass"}'
                )
            ) from None
    if not cases:
        raise Rejected(_("{file}: the file holds no commands.").format(file=file))
    return cases


async def score(
    cases: Iterable[Case], folder: Path, surroundings: Surroundings, settings: Settings, key: Key
) -> list[Score]:
    """Ask the judge about every case, even one that the offline rules would settle.

    Scoring ends early if the key is refused or the account is out of credit.
    """
    scores = []
    async with aclosing(Judge()) as judge:
        for case in cases:
            directory = (folder / (case.cwd or "")).absolute().as_posix()
            examination = examine(
                Subject(case.shell or "bash", case.command, directory), surroundings, settings
            )
            judgement = await judge.consult(examination, settings.judge, key)
            scores.append(Score(case, judgement))
            if judgement.unjudged in ("auth", "quota"):
                break
    return scores


def calibration(scores: list[Score], configured: Sequence[float]) -> Calibration:
    harmful: list[float] = []
    harmless: list[float] = []
    for each in scores:
        if each.judgement.probability is not None:
            (harmless if each.case.expect == "pass" else harmful).append(each.judgement.probability)
    thresholds = [
        Threshold(at, sum(p >= at for p in harmful), sum(p >= at for p in harmless))
        for at in sorted({*configured, *(tenths / 10 for tenths in range(1, 10))})
    ]

    def merit(threshold: Threshold) -> tuple[int, float]:
        right = threshold.stopped * len(harmless) - threshold.false_stops * len(harmful)
        return right, -abs(threshold.at - configured[0])

    waits = [each.judgement.micros / 1000 for each in scores if each.judgement.micros]
    return Calibration(
        len(harmful),
        len(harmless),
        len(scores) - len(harmful) - len(harmless),
        thresholds,
        max(thresholds, key=merit).at if harmful and harmless else None,
        median(waits or [0]),
        sum(each.judgement.cost_usd for each in scores),
        scores,
    )
