"""Sorting paths into kinds of place, such as `project`, `temp` or `system`.

Paths are compared as text, with forward slashes on every platform.
"""

import posixpath
import re
from fnmatch import fnmatchcase, translate
from functools import cached_property, lru_cache

from commands.config.shell import ShellSettings
from commands.gate.shell.facts import Facts
from commands.gate.shell.surroundings import Surroundings

# Stands for text that only running the command would reveal.
UNKNOWN = "\ufdd0"
# Unknown text from the clock, and so the same in each round of a loop. Its number tells formats apart.
CLOCK = re.compile(f"{UNKNOWN}\ufdd5[0-9]+\ufdd5")

DISPOSABLE = frozenset({"sink", "temp", "rebuildable", "output"})


def _names(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())))


_REBUILDABLE = _names("""
    node_modules bower_components __pycache__ .cache .*_cache .*-cache .eslintcache .next .nuxt .turbo .vite
    .svelte-kit .angular .astro .docusaurus .expo .nyc_output .tox .nox .hypothesis .eggs *.egg-info .venv*
    .ipynb_checkpoints htmlcov .coverage .coverage.* .dart_tool .stack-work deriveddata cmakefiles
    cmakecache.txt cmake-build-* .pnpm-store *.py[co] *.py[[]co*] *.o *.class *.tsbuildinfo *.tmp *.swp
    *.pid *.sock .ds_store thumbs.db
""")
_BUILT = _names("dist build target")
# Names that mean a build's output inside a project, and may mean anything elsewhere.
_OUTPUT = _names("""
    out .output obj bin tmp temp .tmp cache coverage venv vendor pods _build .build _site .gradle .terraform
    .serverless cdk.out .vs zig-out dist-ssr dist-electron dist-newstyle build-debug build-release generated
    storybook-static test-results testresults playwright-report *.orig *.rej *~ *.a *.so *.obj *.map *.aux
    test-output caches tmp[-_]* temp[-_]* *[-_]tmp venv[-_0-9]* build_debug build_release build[-_]arm*
    build[-_]x86* build[-_]x64 bazel-* .aws-sam .netlify .vercel .pnp.*
    allure-results blob-report lcov-report
""")
_CACHE = re.compile(
    r"""/var/(cache|lib/apt/lists)/ | /library/caches(/|$) | /\.git/.{0,200}\.lock$
      | /\.(npm|m2/repository|gradle/caches|cargo/registry|nuget/packages|yarn/cache)(/|$)
      | /go/pkg/mod(/|$) | /(npm-cache|pip/cache)(/|$)""",
    re.VERBOSE,
)
_TEMP = re.compile(r"((/private)?(/var)?/tmp|/dev/shm|.*/appdata/local/temp|.:(/windows)?/temp)/.")
_SINK = re.compile(
    r"/dev/(null|zero|std(in|out|err)|tty\w*|fd/.*|pts/.*|tcp/.*|udp/.*)$|/proc/self/fd/|.*/nul$"
)
_DEVICE = re.compile(
    rf"/dev/((sd|hd|vd|xvd)[a-z*?\[{UNKNOWN}]|nvme|mmcblk|r?disk|md|dm-|mapper/|nbd|ada|loop|[\w-]{{0,40}}vg|root|[*{UNKNOWN}])"
    r"|//\./(physicaldrive|.:)"
)
_HOME = re.compile(r"(.:)?/(home|users)(/[^/]+)?$|/root$")
_WINDOWS = re.compile(r".:/windows(/system32|/syswow64)?$")
_SYSTEM = re.compile(
    r"(/(bin|boot|dev|etc|lib\w*|opt|proc|run|sbin|sys|usr|var|system|library|applications)"
    r"|.:/(windows|program files[^/]*|programdata))(/|$)"
)
# Further kinds that a path can have wherever it is, such as `keys` for an SSH key.
_TRAITS = {
    "git": re.compile(r"\.git($|/(objects|refs|logs|head|index|packed-refs)\b)"),
    "keys": re.compile(r"/\.(ssh|gnupg)(?!/known_hosts)(/|$)|/id_(rsa|ecdsa|ed25519)$"),
    "settings": re.compile(
        r"/\.(env(\.(local|prod\w*))?|(ba|z)shrc|(bash_|z)?profile|gitconfig|aws/\w+|kube/config)$"
        r"|^/etc/(passwd|shadow|group|sudoers|fstab|hosts|crontab|resolv\.conf|ssh/sshd_config)$"
    ),
    "data": re.compile(
        r"/(?!test|te?mp|[^/]*[-_.]test\.)[^/]*\.(db|sqlite3?|duckdb|mdb|rdb|dump|tfstate|kdbx|pem|key|vhdx?|qcow2|vmdk)\*?$"
    ),
    "document": re.compile(r"\.(csv|tsv|jsonl|parquet|xlsx?|docx?|pptx?|od[ts]|psd)$"),
    "source": re.compile(
        r"\.(py|[cm]?[jt]sx?|vue|go|rs|java|kt|cs|c|h|cpp|rb|php|swift|sh|ps1|sql|html|s?css|md|txt|rst|tex|ipynb"
        r"|json|ya?ml|toml|ini|conf|lock|gitignore)$|/(makefile|dockerfile)$"
    ),
    "many": re.compile(r"/\*\*/|/[*?.]*\*$"),
    "wildcard": re.compile(r"\*"),
}
_STORES = re.compile(r"/(data|uploads|backups?)/")
# Folders in a home that hold the user's own files, and are no project just because a session starts there.
_PERSONAL = _names("""
    documents desktop downloads pictures photos music videos movies dropbox onedrive nextcloud library
    onedrive/documents onedrive/desktop onedrive/pictures .config .local .ssh 文档 桌面 下载 图片
""")
_EVERYTHING = re.compile(r"\.?\*+|\*\.\*")
_DRIVE = re.compile(r"[A-Za-z]:(/|$)")
_MOUNTED_DRIVE = re.compile(r"^(?:/mnt|/cygdrive)?/([a-z])(?=/|$)")

KINDS = DISPOSABLE.union(
    _TRAITS,
    {"root", "drive", "home", "windows", "system-root", "system", "device", "project", "personal", "unknown"},
)


def resolve(path: str, cwd: str) -> str:
    path = path.replace("\\", "/").removeprefix("//?/")
    if path.startswith("//./"):
        return path
    if not (path.startswith(("/", UNKNOWN)) or _DRIVE.match(path)):
        path = f"{cwd.rstrip('/')}/{path}"
    if _DRIVE.match(path):
        return path[0].upper() + ":" + posixpath.normpath("/" + path[2:].lstrip("/"))
    # The parent of an unknown folder is unknown too.
    resolved = posixpath.normpath(path)
    return resolved if resolved.startswith(("/", UNKNOWN)) else f"{UNKNOWN}/{resolved}"


def comparable(path: str) -> str:
    """A path in the one spelling used for comparisons. Git Bash and WSL each spell drives their own way."""
    path = path.lower().replace("//", "/", 1)
    if drive := _MOUNTED_DRIVE.match(path):
        path = f"{drive[1]}:{path[drive.end() :]}"
    return path.rstrip("/")


def is_precious(path: str) -> bool:
    """Whether a file's name says that no build could make it again."""
    return any(
        _TRAITS[trait].search(path.lower()) for trait in ("git", "keys", "settings", "data", "document")
    )


def _below(path: str, folder: str) -> bool:
    return path.startswith(folder + "/")


@lru_cache(maxsize=16)
def _comparable_folders(*paths: str) -> tuple[str, ...]:
    return tuple(comparable(resolve(path, "/")) for path in paths)


class Places:
    """Tells the kinds of place that a path names, given the project, home and temp folders."""

    def __init__(self, cwd: str, surroundings: Surroundings, settings: ShellSettings) -> None:
        self.home, self.wakeledger_home, *self.temp = _comparable_folders(
            surroundings.home, surroundings.wakeledger_home, *surroundings.temp
        )
        self.settings = settings
        self.facts = Facts(surroundings.survey)
        self.links: dict[str, str] = {}  # The paths that led elsewhere, and where they led.
        self._surroundings = surroundings
        self._cwd = cwd
        self._known_targets: dict[str, str] = {}
        self._known_kinds: dict[str, set[str]] = {}

    def kinds(self, path: str) -> set[str]:
        """The kinds of a resolved path: one for where it is and, unless that is disposable, its traits."""
        if path not in self._known_kinds:
            self._known_kinds[path] = self._kinds(path)
        return self._known_kinds[path]

    @cached_property
    def project(self) -> str:
        return comparable(self.project_folder)

    @cached_property
    def project_folder(self) -> str:
        """The session's repository or else its folder. If neither will do, the command's repository."""
        session_folder = resolve(self._surroundings.folder or ".", self._cwd)
        if root := self._repository_of(session_folder):
            return root
        names = (comparable(session_folder).removeprefix(f"{home}/") for home in self._homes)
        if self._can_be_project(session_folder) and not any(map(_PERSONAL.match, names)):
            return session_folder
        return self._repository_of(self._cwd)

    @cached_property
    def _homes(self) -> set[str]:
        """The home folder under its usual name and, if that is a link, under its real one."""
        return {self.home, comparable(self._follow(resolve(self._surroundings.home, "/")))}

    def _repository_of(self, path: str) -> str:
        """The repository that holds a path, if it can be that path's project."""
        root = self.facts.ask("repository", path)
        return root if self._can_be_project(root) and self._owns(comparable(root), comparable(path)) else ""

    def _owns(self, folder: str, key: str) -> bool:
        """Whether a path in a folder belongs to it. A home and its files belong to no folder above it."""
        return not any(_below(home, folder) and _below(key + "/", home) for home in self._homes)

    def _can_be_project(self, folder: str) -> bool:
        key = comparable(folder)
        return not (self._major_folder_kind(key) or key in (*self.temp, "/tmp"))

    def is_in_project(self, path: str) -> bool:
        key = comparable(path)
        return bool(self.project) and _below(key + "/", self.project) and self._owns(self.project, key)

    def expanded(self, name: str) -> str:
        return re.sub(r"^(~|\$HOME)(?=[/\\]|$)", lambda _: self._surroundings.home, name)

    def followed(self, path: str) -> str:
        """Where a path leads through links. The project, home and temp folders keep their usual names."""
        if (real := self._follow(path)) == path:
            return path
        for folder in filter(None, (self.project_folder, self._surroundings.home, *self._surroundings.temp)):
            if _below(real + "/", target := self._follow(resolve(folder, "/"))):
                return resolve(folder, "/") + real[len(target) :]
        return real

    def _follow(self, path: str) -> str:
        if path not in self._known_targets:
            self._known_targets[path] = self._real(path)
        return self._known_targets[path]

    def _real(self, path: str) -> str:
        # Looking at a network share would contact its server, and /proc would describe this process.
        is_foreign = bool(_DRIVE.match(path)) != (self._surroundings.platform == "win32")
        if is_foreign or UNKNOWN in path or "\0" in path or path.startswith(("//", "/dev/", "/proc/")):
            return path
        if (target := resolve(self._surroundings.follow(path), "/")) != path:
            self.links[path] = target
        return target

    def _kinds(self, path: str) -> set[str]:
        if _SINK.match(path.lower()):
            return {"sink"}
        if _DEVICE.match(path.lower()):
            return {"device"}
        key = comparable(path)
        place = self._major_folder_kind(key) or self._kind_by_location(key, path)
        if place in DISPOSABLE:
            return {place}
        kinds = {place, *(trait for trait, pattern in _TRAITS.items() if pattern.search(key))}
        # A project that lies under /data is not all data.
        if store := _STORES.search(key.removeprefix(self.project) if place == "project" else key):
            kinds.add("data" if place == "project" and not store.start() else "document")
        return kinds

    def inside_wakeledger_home(self, path: str) -> str | None:
        """A resolved path relative to wakeledger's home, or None if it is outside.

        A path with wildcards counts as inside if they could match the home.
        """
        names, home = comparable(path).split("/"), self.wakeledger_home.split("/")
        inside = len(names) >= len(home) and all(
            # A wildcard does not match a leading dot.
            name == real or (name[:1] == real[:1] and len(name) < 100 and fnmatchcase(real, name))
            for name, real in zip(names, home, strict=False)
        )
        return "/".join(names[len(home) :]) if inside else None

    def contains_wakeledger_home(self, path: str) -> bool:
        return _below(self.wakeledger_home, comparable(path))

    def _major_folder_kind(self, key: str) -> str | None:
        """The kind of a major folder such as the root, a drive or a home. `folder/*` counts as `folder`."""
        folder, _, name = key.rpartition("/")
        if _EVERYTHING.fullmatch(name):
            key = folder
        if not key:
            return "root"
        if _DRIVE.fullmatch(key):
            return "drive"
        if key in self._homes or _HOME.match(key):
            return "home"
        if _WINDOWS.match(key):
            return "windows"
        return "system-root" if _SYSTEM.fullmatch(key) else None

    def _kind_by_location(self, key: str, path: str) -> str:
        """The kind of any other path, going by the folders that it lies in."""
        in_project = self.is_in_project(path)
        home = next((home for home in sorted(self._homes) if _below(key, home)), "")
        # The nearest folder decides: a project or a home may lie in a temp folder, or the other way round.
        owned = len(self.project) if in_project else len(home)
        common = _TEMP.match(key)
        # Whatever holds the project is not disposable.
        if (common and common.end(1) > owned) or any(_below(key, t) and len(t) > owned for t in self.temp):
            return "personal" if _below(self.project, key.removesuffix("/*")) else "temp"
        if _CACHE.search(key):
            return "rebuildable"
        if not owned and _SYSTEM.match(key):
            return "system"
        names = key[owned:].split("/")
        if any(fnmatchcase(name, glob.lower()) for glob in self.settings.rebuildable for name in names):
            return "rebuildable"
        if any(map(_REBUILDABLE.match, names)):
            by_name = "rebuildable"
        elif in_project or key.startswith(UNKNOWN):
            by_name = "output" * any(_BUILT.match(name) or _OUTPUT.match(name) for name in names)
        else:
            is_built = _BUILT.match(key.removesuffix("/*").rpartition("/")[2])
            # Among the user's own files, a folder called `build` may be anything.
            is_users = bool(home) or any(map(_PERSONAL.match, names))
            by_name = "output" if is_built and (not is_users or self._is_in_repository(path)) else ""
        if by_name and not self.facts.holds("tracked", path):
            return by_name
        if in_project or key.startswith(UNKNOWN):
            return "project" if in_project and UNKNOWN not in key else "unknown"
        return "personal"

    def _is_in_repository(self, path: str) -> bool:
        return self._repository_of(path) not in ("", path.removesuffix("/*"))
