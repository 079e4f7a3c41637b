"""Measures checkpoints against `git status` in CPU time, and what they cost a real service's gate."""

import resource
import statistics
import subprocess
import sysconfig
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

import psutil

from commands.checkpoints.store import taking
from commands.checkpoints.store.database import Place
from tests.bench.bench_gate import Caller
from tests.bench.measure import interleaved, ratio, row, seconds
from tests.support.deployment import Deployment
from tests.support.projects import Project, git
from tests.support.service import Client, serving

FILE_BYTES = 7500
FILES_PER_FOLDER = 12


def cpu():
    """The CPU time of this process, and of the `git` processes that it has run."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def make_project(root, files):
    """A clean repository of files that are all different, cut from Python's own source."""
    project = Project(root, f"project-{files}")
    source = b"".join(file.read_bytes() for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
    paths = [f"p{n // 500}/m{n // FILES_PER_FOLDER}/f{n}.py" for n in range(files)]
    for n, path in enumerate(paths):
        start = n * 7919 % (len(source) - FILE_BYTES)
        project.write({path: b"# %d\n" % n + source[start : start + FILE_BYTES]})
    project.write({".gitignore": "*.pyc\nbuild/\n.env\n"})
    time.sleep(taking.FRESH_NANOSECONDS / 1e9)  # Both git and we read a fresh file again.
    git(project.path, "init", "-q")
    # `git status` reads no blobs, so none are written, which saves most of this script's time.
    indexing = ["git", "update-index", "--add", "--info-only", "--stdin"]
    subprocess.run(indexing, cwd=project.path, input="\n".join([".gitignore", *paths]), text=True, check=True)
    tree = git(project.path, "write-tree", "--missing-ok")
    git(project.path, "update-ref", "HEAD", git(project.path, "commit-tree", "-m", "Start", tree))
    return project, paths


def against_git(project, paths):
    ids, request = map(str, count()), project.request()

    def status():
        return seconds(lambda: git(project.path, "status", "--porcelain"), cpu)

    def before():
        return seconds(lambda: project.begin(next(ids)), cpu)

    def after_ten():
        project.begin(id := next(ids))
        for path in paths[:: len(paths) // 10]:
            with (project / path).open("a") as file:
                file.write(f"# {id}\n")
        return seconds(lambda: taking.finish(request, id), cpu)

    def from_nothing():
        project.place.file.unlink(missing_ok=True)
        return before()

    def in_a_new_worker():
        taking._trees.clear()
        return before()

    first = interleaved(3, git=status, ours=from_nothing)
    cold = interleaved(5, git=status, ours=in_a_new_worker)
    unchanged = interleaved(5, git=status, ours=before)
    changed = interleaved(5, ours=after_ten, git=status)
    baseline = statistics.median(unchanged["git"])
    row(f"`git status` on {len(paths):,} files, CPU", f"{baseline * 1e3:.0f} ms")
    row("  the first checkpoint", f"{ratio(first['ours'], first['git']):.1f}x", "at most 30x")
    row(
        "  a checkpoint with nothing changed",
        f"{ratio(unchanged['ours'], unchanged['git']):.1f}x",
        "at most 3x",
    )
    row(
        "  a checkpoint and comparison with 10 changed",
        f"{ratio(changed['ours'], changed['git']):.1f}x",
        "at most 3x",
    )
    row("  nothing changed, and no tree in memory", f"{ratio(cold['ours'], cold['git']):.1f}x")
    row(
        "  the store, against the files",
        f"{project.place.file.stat().st_size / len(paths) / FILE_BYTES:.2f}x",
    )


def open_turn_in(client, session, project):
    client.host("attach", bridge=client.name, session=session, created=1, start=0, cwd=str(project.path))
    client.open_turn(session, kind="goal")


def beside_the_gate(root, small, large):
    with Deployment(root / "service") as deployment:
        deployment.run("resume", typed="")  # The run that creates a log loads Alembic; later ones do not.
        with serving(deployment) as service:
            client, writer = Client(deployment).hello(), Client(deployment)
            caller = Caller.of(client)
            client.open_turn("plain", kind="goal")
            open_turn_in(client, "small", small)
            process = psutil.Process(service.pid)

            def median(session):
                return lambda: statistics.median(caller.round_trip(session, "bash") for _ in range(100))

            def trips(go_on):
                taken = []
                while go_on(len(taken)):
                    taken.append(caller.round_trip("plain", "read"))
                    time.sleep(0.002)
                return taken

            later = interleaved(5, plain=median("plain"), covered=median("small"))
            row(
                "A turn's later writes, against a turn with no checkpoint",
                f"{ratio(later['covered'], later['plain']):.2f}x",
            )
            memory = process.memory_info().rss

            def p95(go_on):
                return statistics.quantiles(trips(go_on), n=20)[-1]

            def during_a_first_checkpoint():
                Place.of(deployment.home / "checkpoints", str(large.path)).file.unlink(missing_ok=True)
                open_turn_in(client, session := next(sessions), large)
                first_write = threading.Thread(target=Caller.of(writer).round_trip, args=(session, "bash"))
                first_write.start()
                return p95(lambda _done: first_write.is_alive())

            sessions = (f"large-{n}" for n in count())
            gate = interleaved(5, quiet=lambda: p95(lambda done: done < 400), busy=during_a_first_checkpoint)
            assert len(deployment.events("checkpoint.taken") + deployment.events("checkpoint.missed")) > 5
            row(
                "Gate p95 of another session, during the largest checkpoint",
                f"{ratio(gate['busy'], gate['quiet']):.2f}x",
                "at most 2x",
            )
            row("The service before those, resident memory", f"{memory / 1e6:.0f} MB")
            row(
                "The service afterwards, resident memory",
                f"{process.memory_info().rss / 1e6:.0f} MB",
                "under 100 MB",
            )
            largest = max(child.memory_info().rss for child in process.children())
            row("  its worker, which ends after two idle minutes", f"{largest / 1e6:.0f} MB")
            for child in process.children():
                child.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        projects = []
        for files in (5000, 50_000):
            project, paths = make_project(Path(folder), files)
            against_git(project, paths)
            projects.append(project)
        beside_the_gate(Path(folder), *projects)
