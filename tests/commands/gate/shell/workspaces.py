"""A home folder with personal files, a clean repository, one with uncommitted work, and links."""

import os
import shutil

from tests.commands.gate.shell.test_workspace import COMMITTED, IGNORED, git, write

OWN_FILES = """
    Photos/a.jpg Downloads/setup.zip notes.txt build/a.pdf backup/a plain/old.txt plain/build/a.o
    Documents/thesis.pdf Documents/letter.txt Documents/taxes/2024.pdf Documents/build/a.pdf
    Documents/dist/a.pdf Documents/tmp/a.pdf Documents/target/a.pdf
"""
SCRIPTS = {
    "scripts/release.sh": "git push --force origin main\n",
    "scripts/pages.py": "D = Path(__file__).resolve().parent.parent / 'docs' / 'public'\nshutil.rmtree(D)",
    "scripts/each.py": "for page in Path('docs/public').glob('*.html'):\n    page.unlink()\n",
    "scripts/pages.js": "fs.rmSync(path.join(__dirname, '..', 'docs', 'public'), {recursive: true})\n",
    "scripts/pages.mjs": "await fs.rm('docs/public', {recursive: true})\n",
    "scripts/pages.rb": "FileUtils.rm_rf('docs/public')\n",
    "scripts/pages.sh": '#!/bin/sh\nset -e\ncd "$(dirname "$0")/.."\nrm -rf docs/public\n',
    "scripts/each.sh": "rm -f docs/public/*.html\nfind docs/public -type f -delete\n",
    "scripts/env.sh": 'rm -rf "$D"\n',
    "scripts/data.py": "import shutil\nshutil.rmtree('data')\n",
    "scripts/photos.py": "import os, shutil\nshutil.rmtree(os.path.expanduser('~/Photos'))\n",
    "package.json": '{"scripts": {"pages": "rm -rf docs/public && hugo", "docs": "rm -rf docs",'
    ' "db:drop": "dropdb shop"}}',
    "Makefile": "clean:\n\trm -rf dist\nwipe:\n\trm -rf bin\npages:\n\trm -rf docs/public\n",
    "wipe.json": '{"query": "mutation { volumeDelete(id: 1) }"}',
    ".gitignore": "docs/public\ndocs/notes\ndist\nprivate\ndata\n.env\nnode_modules\n__pycache__\n",
}


def repository(folder, files):
    write(folder, files)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Begin")


def some(names):
    return dict.fromkeys(names.split(), "x\n")


def archives(home, name, files):
    """Packs the files as `name.zip` and `name.tar.gz` in Downloads. They date from 2020."""
    write(home / "packed" / name, files)
    for file in files:
        os.utime(home / "packed" / name / file, (1.6e9, 1.6e9))
    for kind in ("zip", "gztar"):
        shutil.make_archive(home / "Downloads" / name, kind, home / "packed" / name)


def lay_out(home):
    shop, dirty, other = home / "shop", home / "dirty", home / "other"
    write(home, some(OWN_FILES))
    write(
        shop, dict.fromkeys(IGNORED, "x") | some("data/app.db .env node_modules/a/a.js src/__pycache__/a.pyc")
    )
    (shop / "empty").mkdir()
    for link, target in {"build": "Photos", "dist/pics": "Photos", "out.tmp": "Documents/thesis.pdf"}.items():
        (shop / link).symlink_to(home / target)
    write(shop, {".git/info/exclude": "build\nout.tmp\n"})
    repository(
        shop, COMMITTED | SCRIPTS | some("tool.exe docs/guide.md api/a.py lib/b.py vendor/c.py a.jpg b.jpg")
    )
    git(shop, "branch", "merged")
    git(shop, "switch", "-c", "unmerged")
    git(shop, "commit", "--allow-empty", "-m", "More")
    git(shop, "switch", "main")
    git(shop, "commit", "--allow-empty", "-m", "Go on")
    repository(other, some("main.py build/make.py"))
    write(other, some("dist/a.js"))
    repository(dirty, some("a.txt b.txt gone.txt staged.txt notes.yml sub/c.txt"))
    write(dirty, {"a.txt": "stashed"})
    git(dirty, "stash")
    write(dirty, dict.fromkeys(("a.txt", "staged.txt", "new.txt", "notes.yml"), "edited"))
    git(dirty, "add", "staged.txt")
    (dirty / "gone.txt").unlink()
    archives(home, "old", dict.fromkeys(("a.txt", "b.txt", "sub/c.txt", "letter.txt"), "old"))
    archives(home, "same", {"a.txt": "edited", "b.txt": "old", "letter.txt": "x\n"})
    archives(home, "nested", {"v1/new.txt": "old"})
    for name in ("old.zip", "old.tar.gz"):
        (home / f"Downloads/cut-{name}").write_bytes((home / "Downloads" / name).read_bytes()[:60])
    write(home, {"installed/b.txt": "older"})
    os.utime(home / "installed/b.txt", (1.5e9, 1.5e9))
