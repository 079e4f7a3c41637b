"""The product as it is shipped: installed into a new venv, far from this checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.dsh import Web
from tests.support.model import bash
from tests.support.programs import require
from tests.support.stories import remind

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("commands", "eventstore", "projections")

pytestmark = [
    pytest.mark.skipif(os.environ.get("CI") != "true", reason="installs from the index; run with CI=true"),
    pytest.mark.timeout(600),
]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def as_wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def as_repository(source):
    git = (require("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (
        ["init", "--quiet"],
        ["add", "."],
        ["commit", "--quiet", "--no-gpg-sign", "-m", "Test"],
    ):
        run(*git, *arguments, cwd=source)
    return f"git+{source.as_uri()}"


def shipped(root):
    paths = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}


@pytest.mark.parametrize("package", [as_wheel, as_repository])
def test_a_fresh_install_runs_the_main_job(tmp_path, model, package):
    source, fresh = tmp_path / "source", tmp_path / "venv"
    for path in (*shipped(CHECKOUT), "pyproject.toml", "README.md", ".gitignore"):
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / path, source / path)
    venv.create(fresh)
    paths = sysconfig.get_paths("venv", vars={"base": fresh, "platbase": fresh})
    run(sys.executable, "-m", "pip", "--python", fresh, "install", "--quiet", "--no-compile", package(source))
    assert shipped(Path(paths["purelib"])) == shipped(source)
    shutil.rmtree(source, ignore_errors=True)

    with Deployment(tmp_path, program=[shutil.which("wakeledger", path=paths["scripts"])]) as ledger:
        with Web(tmp_path, model, env=ledger.env) as web:
            subprocess.run(
                [web.program, "web", "--dump-config"], env=web.env, check=True, capture_output=True
            )
            session = ledger.attach(web).session()
            remind(model, session, bash("touch unattended"))
            ledger.wait_for("notice.acknowledged", session)
            ledger.run("doctor")

        assert not (session.cwd / "unattended").exists()
        assert ledger.service().cmdline()[0].startswith(str(fresh))
        denial = next(r for r in reversed(ledger.records(session)) if r.event.type == "gate.decided")
        assert "Remind me to move" in ledger.run("why", denial.position)
        page = httpx.get(json.loads((ledger.home / "service.json").read_text())["url"], trust_env=False)
        assert "wakeledger" in page.raise_for_status().text
