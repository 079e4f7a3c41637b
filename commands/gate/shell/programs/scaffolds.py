"""Project generators, which can be told to replace whatever is in their folder."""

import re

from commands.gate.shell.calls import Call
from commands.gate.shell.losses import disk_is_sure, landing, nothing_to_lose
from commands.gate.shell.trace import Trace

# A generator, and the subcommands that come before its folder.
_GENERATOR = re.compile(
    r"(?:npm|pnpm|yarn|bun|deno) (?:create|init) \S+|create-[\w-]+|(?:degit|tiged|giget|cookiecutter) \S+"
    r"|(?:rails|ng|nest|laravel|jekyll|hugo) new(?: site)?|(?:vue|sv|expo) create|nuxi init|copier copy \S+"
    r"|(?:dotnet new|composer create-project) \S+|cli new|flutter create|express(?:-generator)?"
    r"|yo \S+"
)
_REPLACES = {"--overwrite", "--force", "-f", "--force-clean", "--overwrite-if-exists"}
_TAKES_VALUE = {"--template", "-t", "--example", "-e", "--name", "-n", "--view"}
_FOLDER_OPTIONS = ("--directory", "--output", "--output-dir", "-o")
# For each program: the option that makes it empty a folder first, and those that name the folder.
_EMPTIES = {
    "vite": ("--emptyoutdir", ("--outdir",)),
    "hugo": ("--cleandestinationdir", ("-d", "--destination")),
    "venv": ("--clear", ()),
    "virtualenv": ("--clear", ()),
}
# These empty the folder that they are given without being asked.
_BUILDS_SITE = {"mkdocs": ("-d", "--site-dir"), "jekyll": ("-d", "--destination")}


def check_scaffold(trace: Trace, call: Call) -> None:
    if call.program in _EMPTIES:
        switch, naming = _EMPTIES[call.program]
        for name in (call.values(*naming) if naming else call.operands[-1:]) if call.has(switch) else ():
            trace.delete(call, f"{name}/", recursive=True)
    if call.program in _BUILDS_SITE and call.operands[:1] == ["build"] and not call.has("--dirty"):
        for name in call.values(*_BUILDS_SITE[call.program]):
            # Inside the project, that is the site which the last build left.
            if not trace.workspace.places.is_in_project(landing(trace, call, name)):
                trace.delete(call, f"{name}/", recursive=True)
    if call.program == "uv" and call.operands[:1] == ["venv"] and call.has("--clear"):
        for name in call.operands[1:][-1:] if call.args[-2] not in ("-p", "--python") else ():
            trace.delete(call, f"{name}/", recursive=True)
    # A package manager hands what follows `--` to the generator, where it means options again.
    args = [arg for arg in call.args if arg != "--"]
    if _REPLACES.isdisjoint(re.sub("=(true|yes|remove)$", "", arg) for arg in args):
        return
    pairs = zip(["", *args], args, strict=False)
    words = [call.program, *(arg for before, arg in pairs if arg[:1] != "-" and before not in _TAKES_VALUE)]
    for count in range(min(len(words), 3), 0, -1):
        if _GENERATOR.fullmatch(" ".join(words[:count])):
            folder, *_ = *call.values(*_FOLDER_OPTIONS), *words[count:], "."
            _replace(trace, call, landing(trace, call, folder))
            return


def _replace(trace: Trace, call: Call, folder: str) -> None:
    workspace = trace.workspace
    if workspace.changes.take_moved(folder):
        trace.effect(call, "@scaffold", folder)
    elif not workspace.is_made_by_command(folder):
        is_expendable, is_sure = nothing_to_lose(trace, call, folder), disk_is_sure(trace, call)

        def excuse() -> bool:
            return is_expendable() or (is_sure() and workspace.places.facts.holds("empty", folder))

        trace.effect(call, "@scaffold", folder, excuse=excuse)
