"""Makes the current format's files in `released/`: `python -m tests.eventstore.releasing`.

The real service plays the story, and the real verbs write the files. It needs git and the `ntfy` server.
Once the format is released, its files must not be made again.
"""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

import tests.conftest  # noqa: F401 (It keeps the developer's own settings away.)
from commands.gate.shell import Protected
from commands.home import Home
from commands.triggers.rooms.client import Client
from eventstore.events.base import EVENT_TYPES
from eventstore.schema import FORMAT
from tests.eventstore.releasing.story import CHAPTERS
from tests.support.cli import json_lines, run
from tests.support.judge import FakeJudge
from tests.support.projects import commit_all, git, write
from tests.support.scenario import World, running_world
from tests.support.technocore import Technocore

HERE = Path(__file__).parent
STEM = HERE.parent / "released" / f"format-{FORMAT}"
# The log records paths, so the story is played in a folder whose name says nothing of who made it.
SCRATCH = Path("/tmp/wakeledger-story")
INSTALLATION = Protected(("/opt/wakeledger",), ())
# The fields of the status that hold our sentences, which a later release may word better.
WORDING = {
    *("about", "advice", "call", "caveat", "cost", "exact", "headline", "held", "name", "problems"),
    *("reason", "schedule", "terms", "tool_sets", "warning", "warnings", "why"),
}


def play(home, patch):
    project, technocore = SCRATCH / "shop", Technocore()
    write(project, {"cart.py": "TOTAL = 1\n", "site/index.html": "shop\n"})
    git(project, "init")
    commit_all(project)
    home.create()
    home.write(home.node_file, "laptop")
    patch.setattr(World, "configure", lambda *_: shutil.copyfile(HERE / "config.toml", home.config))
    patch.setattr(World, "snapshot_every", 200)
    patch.setattr("commands.hosts.protected._our_installation", lambda: INSTALLATION)
    patch.setattr("commands.triggers.rooms.source.Client", partial(Client, transport=technocore.transport()))
    with FakeJudge() as judge, running_world(home, patch) as world:
        patch.setenv("TYPESAFE_BASE_URL", judge.url)
        world.cwd, world.technocore = str(project), technocore
        for chapter in CHAPTERS:
            chapter(world, project)


def without_wording(value):
    if isinstance(value, dict):
        return {name: without_wording(each) for name, each in value.items() if name not in WORDING}
    return list(map(without_wording, value)) if isinstance(value, list) else value


def keep():
    events = json_lines("log")
    if missing := EVENT_TYPES.keys() - {event["type"] for event in events}:
        sys.exit(f"The story lacks these events: {', '.join(sorted(missing))}")
    status = json.loads(run("status", "--at", len(events), "--json"))
    for old in STEM.parent.glob(f"{STEM.name}.*"):
        old.unlink()
    run("backup", STEM.with_suffix(".db"))
    run("export", "-o", STEM.with_suffix(".export.jsonl"))
    shutil.copyfile(HERE / "config.toml", STEM.with_suffix(".config.toml"))
    for event in events:
        del event["summary"]
    lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in events)
    STEM.with_suffix(".events.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    text = json.dumps(without_wording(status), ensure_ascii=False, indent=1)
    STEM.with_suffix(".status.json").write_text(text + "\n", encoding="utf-8")


with pytest.MonkeyPatch.context() as patch:
    SCRATCH.mkdir()
    try:
        patch.setenv("HOME", str(SCRATCH))
        patch.setenv("WAKELEDGER_HOME", str(SCRATCH / "wakeledger"))
        play(Home.find(), patch)
        keep()
    finally:
        shutil.rmtree(SCRATCH)
