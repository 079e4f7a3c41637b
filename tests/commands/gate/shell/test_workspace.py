"""Verdicts that depend on what is on disk, against real repositories. No inspected command is run."""

import os
import subprocess

import pytest

from commands.config.shell import ShellRule, ShellSettings
from commands.gate.shell import Surroundings, inspect, survey
from commands.gate.shell.surroundings import read_disk
from tests.support.programs import require

COMMITTED = {
    ".gitignore": "docs/public\ndocs/notes\ndist\nprivate\n",
    "README.md": "# Shop\n",
    "src/app.py": "print()\n",
    "src/cache/lru.py": "print()\n",
    "bin/deploy": "true\n",
    "tmp/.keep": "",
    "site.py": "import shutil\nshutil.rmtree('docs/public')\n",
    "notes.py": "import shutil\nshutil.rmtree('docs/notes')\n",
    "wipe.py": "import shutil\nshutil.rmtree('src')\n",
    "clean.sh": 'rm -rf "$1"\n',
}
IGNORED = ("docs/public/index.html", "docs/notes/thesis.docx", "dist/app.js", "private/diary.txt")
PERSONAL = ("Photos/a.jpg", "Documents/thesis.pdf", "Documents/build/plan.pdf")


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    subprocess.run([require("git"), "-C", folder, *identity, *arguments], check=True, capture_output=True)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def make_shop(home):
    shop = home / "shop"
    write(shop, COMMITTED | dict.fromkeys(IGNORED, "x"))
    write(home, dict.fromkeys(PERSONAL, "x"))
    (shop / "build").symlink_to(home / "Photos")
    git(shop, "init", "--initial-branch=main")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Begin")
    return shop


@pytest.fixture(scope="module")
def clean_shop(tmp_path_factory):
    return make_shop(tmp_path_factory.mktemp("home"))


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 60)


def rules(command, shop, start=".", lenient=True, session="", **settings):
    home = shop.parent
    machine = Surroundings(
        *(str(home), (str(home / "temp"),), str(home / ".wakeledger"), "linux", read_disk),
        follow=os.path.realpath,
        survey=survey.DiskSurvey(lenient),
        folder=session,
    )
    inspection = inspect(command, "bash", str(shop / start), machine, ShellSettings(**settings))
    return [finding.rule for finding in inspection.findings]


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("start", "command", "stopped"),
    [
        ("src", "cd .. && rm tool.exe", False),
        ("../Documents", "rm thesis.pdf", True),
        (".", "rm -rf src/cache", True),
        (".", "rm -rf bin/*", True),
        (".", "find . -name cache -exec rm -rf {} +", True),
        (".", "echo > bin/deploy", True),
        (".", "rm -rf ~/Documents/build", True),
        ("..", "rm -rf shop/dist", False),
        (".", "rm -rf dist tmp/* node_modules", False),
        (".", "rm -rf build/", True),
        (".", "rm build/*.jpg", True),
        (".", "cd build && rm a.jpg", True),
        (".", "rm -rf dist/../build/../Documents", True),
        (".", "echo x > build/a.jpg", True),
        (".", "rsync -a --delete dist/ build/", True),
        (".", "ln -s ~/Photos out && rm -rf out/", True),
        (".", "mv ~/Photos stage && rm -rf stage", True),
        (".", "mkdir stage && mv ~/Photos stage && mv stage dist && rm -rf dist", True),
        (".", "git mv src stage && rm -rf stage", True),
        (".", "python -c \"import shutil; shutil.move('src', 'a'); shutil.rmtree('a')\"", True),
        (".", "mount /dev/sdb1 stage && rm -rf stage", True),
        (".", "cd absent; rm -rf src", True),
        (".", "if test -d x; then cd docs; fi; rm -rf src", True),
        (".", "d=src; test -d x && d=stage; rm -rf $d", True),
        (".", 'rm -rf "${OUT:-stage}"', True),
        (".", "rm -rf s{1..9} sr?", True),
        (".", "ssh host rm -rf stage", True),
        (".", "sed -i s/a/b/ README.md && git restore README.md", True),
        (".", "git stash pop && git reset --hard", True),
        (".", "git reset --hard HEAD~1", True),
        (".", "git --work-tree=/srv/live reset --hard", True),
        (".", "git clean -fdx", True),
        (".", "rm -rf docs/public", True),
        (".", "python notes.py", True),
        (".", "python wipe.py", True),
        (".", "sh clean.sh private", True),
        (".", "npm create vite@latest . -- --overwrite", True),
    ],
)
def test_a_verdict_that_is_the_same_with_and_without_leniency(clean_shop, start, command, stopped, lenient):
    assert bool(rules(command, clean_shop, start, lenient)) == stopped


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf stage && mkdir stage",
        "cd src && rm -rf stage/* && rm -f *.sqlite",
        "rm -rf stage && mv src stage",
        "git restore README.md",
        "git checkout -- src",
        "git fetch && git reset --hard && git clean -fd",
        "python site.py",
        "npm create vite@latest web -- --overwrite",
    ],
)
def test_with_nothing_to_lose_only_a_lenient_check_allows(clean_shop, command):
    assert rules(command, clean_shop) == []
    assert rules(command, clean_shop, lenient=False) != []


def test_removing_a_link_leaves_its_target_alone(shop):
    (shop / "out").symlink_to(shop.parent / "Photos")
    assert (rules("rm -rf out", shop), rules("rm -rf out/", shop)) == ([], ["delete-tree"])


def test_the_project_is_the_sessions_wherever_a_command_starts(clean_shop):
    assert rules("rm a.jpg", clean_shop, "../Photos", session=str(clean_shop)) == ["delete-file"]
    assert rules("rm README.md", clean_shop, session=str(clean_shop.parent)) == []


def test_a_users_rule_and_a_hard_rule_hold_with_nothing_to_lose(clean_shop):
    mine = ShellRule("mine", ("@delete */stage", "git reset"), "No.")
    for command in ("rm -rf stage", "git reset --hard"):
        assert rules(command, clean_shop, rules=(mine,)) == ["mine"]
    assert rules("rm -rf /home/nobody-at-all", clean_shop) == ["rm-rf-home-root"]


def test_only_the_changes_that_a_call_discards_count(shop):
    write(shop, {"README.md": "Edited\n"})
    assert rules("git restore src; git clean -fd", shop) == []
    assert rules("git restore README.md", shop) == ["git-checkout-discard"]
    assert rules("git reset --hard", shop, "src") == ["git-reset-hard"]
    git(shop, "update-index", "--assume-unchanged", "README.md")
    assert rules("git reset --hard", shop) == ["git-reset-hard"]
    write(shop, {"new.py": "print()\n"})
    assert rules("git clean -fd", shop) == ["git-clean-fdx"]


def test_a_reset_may_leave_commits_that_another_branch_keeps(shop):
    git(shop, "branch", "backup")
    assert rules("git reset --hard origin/main", shop) == []


def test_no_hook_filter_or_monitor_of_the_repository_is_run(shop, tmp_path):
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\necho ran >> {tmp_path}/ran\ncat\n")
    spy.chmod(0o755)
    (shop / ".git/hooks").mkdir(exist_ok=True)
    (shop / ".git/hooks/post-index-change").symlink_to(spy)
    write(shop, {".git/info/attributes": "*.md filter=a.B\n*.py filter=c\n"})
    for key in ("core.fsmonitor", "filter.a.B.clean", "filter.c.process"):
        git(shop, "config", key, str(spy))
    git(shop, "config", "filter.c.required", "true")
    for name in ("README.md", "src/app.py"):
        os.utime(shop / name, (1, 1))  # Git must then read the file to know whether it changed.
    assert rules("git reset --hard; rm -rf dist", shop) + rules("python site.py", shop) == []
    assert not (tmp_path / "ran").exists()


def test_a_fact_that_cannot_be_had_in_time_is_taken_strictly(clean_shop, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 0)
    assert rules("git reset --hard; rm -rf dist", clean_shop) == ["git-reset-hard", "delete-tree"]


def test_a_forced_push_is_hard_unless_it_names_an_ordinary_branch(shop):
    git(shop, "update-ref", "refs/remotes/origin/shop/live", "HEAD")
    git(shop, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/shop/live")
    git(shop, "tag", "launch")

    def push(words):
        return rules(f"git push {words}", shop, lenient=False, protected_branches=("team/*",))

    for words in ("-f origin fix", "origin +main:12-fix", "origin main +fix", "--forc origin refs/heads/fix"):
        assert push(words) == ["git-force-push-branch"], words
    protected = (
        "shop/live",
        "launch",
        "team/a",
        "fix:main",
        "fix main",
        "release/2",
        "HEAD",
        '"$B"',
        "fix --all",
    )
    for words in (
        "-f",
        "-f origin",
        "-f --named-branch origin",
        *(f"-f origin {name}" for name in protected),
    ):
        assert push(words) == ["git-force-push"], words
