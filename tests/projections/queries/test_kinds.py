"""mypy, not a run, finds a trigger kind that was only half added."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
TABLES = ["projections/queries/kinds.py", "projections/views/triggers/kinds.py", "commands/triggers/kinds.py"]


def test_mypy_fails_for_a_spec_without_a_kind_and_for_a_kind_that_a_layer_lacks(tmp_path):
    def edit(file, old, new):
        text = (tmp_path / file).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / file).write_text(text.replace(old, new), encoding="utf-8")

    specs = "eventstore/events/triggers.py"
    for package in ("eventstore", "projections", "commands"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    edit(specs, "\nSpec = ", "\nclass Moonrise: ...\nSpec = Moonrise | ")
    edit(TABLES[0], "    retry: T\n", "    retry: T\n    tide: T\n")

    # Only these four files and msgspec are read, which keeps the run short.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\n[mypy-msgspec]\nfollow_imports = silent\n"
    )
    command = [sys.executable, "-m", "mypy", specs, *TABLES]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()

    assert any('"assert_never" has incompatible type "Moonrise"' in line for line in errors), errors
    lacking = {Path(line.split(":")[0]) for line in errors if 'Missing named argument "tide"' in line}
    assert lacking == set(map(Path, TABLES))
