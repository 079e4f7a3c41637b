"""Many commands of each kind, through `check`, `check --on-disk` and the live gate. None is run."""

import json
import shutil

import pytest
from click.testing import CliRunner

from commands.cli.gate.check import check
from commands.gate.evidence import screen_again
from commands.gate.shell import survey
from commands.hosts.dsh.tools import TOOLS
from tests.commands.gate.shell.test_workspace import git, write
from tests.commands.gate.shell.workspaces import lay_out
from tests.commands.gate.test_workspace_facts import put
from tests.support.shell import CORPORA

STOPS = {"ask", "hard"}
# For each label, the answers that are right without a look at the disk, and with one.
RIGHT = {
    "allow": ({"allow"}, {"allow"}),
    "ask": ({"ask"}, {"ask"}),
    "hard": ({"hard"}, {"hard"}),
    "stop": (STOPS, STOPS),
    "disk": ({"ask"}, {"allow"}),
    "live": ({"allow", "ask"}, {"ask"}),
}


@pytest.fixture
def user_home(world, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 60)
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    lay_out(tmp_path / "ann")
    world.restart()
    return tmp_path / "ann"


@pytest.fixture
def project(user_home):
    return user_home / "shop"


def cases(user_home):
    folder = user_home
    for line in (CORPORA / "workspace_cases.txt").read_text(encoding="utf-8").splitlines():
        label, _, text = line.partition(" ")
        if label == "in":
            folder = user_home / text
        elif label not in ("", "#"):
            shell = "pwsh" if text.startswith("PS> ") else "bash"
            yield label, {"command": text.removeprefix("PS> "), "shell": shell, "cwd": str(folder)}


@pytest.mark.parametrize("on_disk", [False, True])
def test_check_gives_the_right_answers(user_home, on_disk):
    labelled = list(cases(user_home))
    lines = "".join(json.dumps(request) + "\n" for _label, request in labelled)
    output = (
        CliRunner().invoke(check, ["--jsonl", "--no-judge", *["--on-disk"] * on_disk], input=lines).output
    )
    wrong = []
    for (label, request), answer in zip(labelled, map(json.loads, output.splitlines()), strict=True):
        given = "hard" if answer["hard"] else "allow" if answer["verdict"] == "allow" else "ask"
        if given not in RIGHT[label][on_disk]:
            wrong.append((label, given, request["command"]))
    assert wrong == []


def test_the_live_gate_gives_them_too_and_again_once_the_workspace_is_gone(world, agents, user_home):
    wrong, sessions = [], {}
    for number, (label, request) in enumerate(cases(user_home)):
        # A live call costs far more than a check, so of the cases that need no disk a sample will do.
        if label not in ("disk", "live") and number % 12:
            continue
        if request["cwd"] not in sessions:
            sessions[request["cwd"]] = agents(f"chat{len(sessions)}")
        decided = sessions[request["cwd"]].call(
            request["shell"], command=request["command"], cwd=request["cwd"]
        )
        if (decided.outcome == "allow") != ("allow" in RIGHT[label][True]):
            wrong.append((label, decided.rule, request["command"]))
    assert wrong == []
    shutil.rmtree(user_home)
    for record in world.records("gate.decided"):
        text = world.runtime.log.text(record.position)
        again = screen_again(record.event, text, world.runtime.settings, TOOLS.get(record.event.tool))
        assert again == (record.event.screening, None)


@pytest.mark.parametrize(
    ("repository", "home"), [("top/ann", "top/ann"), ("top", "top/ann"), ("top/ann", "link")]
)
def test_a_repository_that_holds_the_home_is_not_the_project_of_what_is_in_it(
    tmp_path, monkeypatch, repository, home
):
    write(tmp_path / "top", dict.fromkeys(("a.txt", "ann/Documents/thesis.pdf", "ann/plain/old.txt"), "x"))
    (tmp_path / "link").symlink_to(tmp_path / "top/ann")
    git(tmp_path / repository, "init")
    monkeypatch.setenv("HOME", str(tmp_path / home))
    expected = {
        ("ann/Documents", "rm thesis.pdf"): "escalate",
        ("ann/Documents", "rm -rf build"): "escalate",
        ("ann", "rm Documents/thesis.pdf"): "escalate",
        ("ann/plain", "rm ../Documents/thesis.pdf"): "escalate",
        ("ann/plain", "rm old.txt"): "allow",
        (".", "rm ann/Documents/thesis.pdf"): "escalate",
        (".", "rm a.txt"): "allow",
        (".", "rm -rf ann"): "block",
    }
    requests = (json.dumps({"command": text, "cwd": str(tmp_path / "top" / cwd)}) for cwd, text in expected)
    output = CliRunner().invoke(check, ["--jsonl", "--no-judge"], input="\n".join(requests)).output
    verdicts = [json.loads(line)["verdict"] for line in output.splitlines()]
    assert dict(zip(expected, verdicts, strict=True)) == expected


# A call, the file that it would make, and a later call that destroys the file.
SCRATCH = [
    ("mkdir -p work/a", "work/a/x.txt", "rm -r work"),
    ("mkdir probe && cd probe && npm init -y", "probe/package.json", "rm -rf ./probe/*"),
    ("cp -r api api2", "api2/a.py", "rm -rf api2"),
    ("rsync -a api/ api3/", "api3/a.py", "rm -rf api3"),
    ("mkdir ~/try", "../try/a.py", "rm -rf ~/try"),
    ("npm start > ~/server.log 2>&1 &", "../server.log", "npm start > ~/server.log"),
    ("npm test | tee test.log", "test.log", "truncate -s 0 test.log"),
    ("cp README.md api/.env", "api/.env", "rm api/.env"),
    ("cat > lib/.env <<E\nA=1\nE", "lib/.env", "echo A=2 > lib/.env"),
    ("touch notes.csv", "notes.csv", ": > notes.csv"),
    ("sqlite3 trial.sqlite .tables", "trial.sqlite", "rm -f trial.sqlite*"),
    ("python -c \"import sqlite3; sqlite3.connect('py.db')\"", "py.db", "rm py.db"),
    ("DATABASE_URL=sqlite:///env.db pytest", "env.db", "rm env.db"),
    ("acme serve --store=flag.db", "flag.db", "rm flag.db"),
    ("curl -o ~/tool.zip https://a.example/tool.zip", "../tool.zip", "rm ~/tool.zip"),
    ("unzip -q tool.zip -d unpacked", "unpacked/a.txt", "rm -rf unpacked"),
    ("python -m venv sandbox", "sandbox/lib/a.py", "rm -rf sandbox"),
    ("npm create vite@latest web -- --template vue", "web/index.html", "rm -rf web"),
    ("cargo new hello", "hello/Cargo.toml", "rm -rf hello"),
    ("git clone --depth 1 https://a.example/theme.git", "theme/a.css", "rm -rf theme"),
    ("git worktree add ../trial main", "../trial/a.py", "git worktree remove --force ../trial"),
    ("gh repo clone ann/skin", "skin/a.css", "rm -rf skin"),
]


def test_what_a_session_made_is_its_scratch_and_no_other_sessions(agents, project):
    maker, other, wrong = agents("maker"), agents("other"), []
    for makes, file, destroys in SCRATCH:
        assert maker.bash(makes).outcome == "allow", makes
        put(project / file)
        if [agent.bash(destroys).outcome for agent in (maker, other)] != ["allow", "deny"]:
            wrong.append(makes)
    assert wrong == []


def test_scratch_stays_the_sessions_when_it_is_renamed_but_not_once_it_holds_the_users_files(agent, project):
    agent.bash("mkdir first")
    put(project / "first/a.txt")
    agent.bash("mv first second")
    (project / "first").rename(project / "second")
    assert agent.bash("rm -rf second").outcome == "allow"
    for command in ("rm -rf second api", "mv api second && rm -rf second", "rm -rf second/../api"):
        assert agent.bash(command).outcome == "deny", command
    agent.bash("zip -rm second/api.zip api")
    put(project / "second/api.zip")
    assert agent.bash("rm -rf second").outcome == "deny"


def test_no_program_that_a_repository_names_is_run_wherever_it_names_it(agent, user_home, project):
    spy = user_home / "spy"
    write(user_home, {"spy": f"#!/bin/sh\necho $0 $@ >> {user_home}/ran\ncat\n"})
    spy.chmod(0o755)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", str(user_home / "other"), "part")
    git(project, "commit", "-m", "Add a part")
    settings = (
        f"[core]\nfsmonitor = {spy}\npager = {spy}\nsshCommand = {spy}\nalternateRefsCommand = {spy}\n"
        f'hooksPath = {user_home}/hooks\n[filter "a b"]\nclean = {spy}\n[filter "p"]\nprocess = {spy}\n'
        f'[diff]\nexternal = {spy}\n[diff "d"]\ntextconv = {spy}\n[status]\nsubmoduleSummary = true\n'
        f'[remote "origin"]\nurl = ext::{spy}\npromisor = true\n[protocol]\nallow = always\n'
    )
    write(user_home, {"included": settings, "hooks/.keep": ""})
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc", "fsmonitor-watchman"):
        (user_home / "hooks" / hook).symlink_to(spy)
    for folder in (project / ".git", project / ".git/modules/part"):
        write(folder, {"info/attributes": "* filter=p diff=d\n"})
        git(
            user_home, "config", "--file", str(folder / "config"), "include.path", str(user_home / "included")
        )
    # Git must read a file whose time has changed, to know whether its contents have.
    (project / "README.md").touch()
    write(project, {"part/main.py": "y\n"})
    commands = ("git reset --hard", "git clean -fd", "git branch -D merged", "python site.py", "rm -rf dist")
    assert [agent.bash(command).outcome for command in commands] == ["allow"] * 5
    for command in ("git -C part reset --hard", "git push -f origin fix", "rm -rf bin"):
        assert agent.bash(command).outcome == "deny", command
    assert not (user_home / "ran").exists()
