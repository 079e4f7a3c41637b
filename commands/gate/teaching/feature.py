"""The actions by which a human allows a command ahead of time, and trusts a project's team rules."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from commands.decide import teaching
from commands.decide.base import Rejected, Said
from commands.feature import Action, Done, Feature, Id
from commands.gate.examination import Subject
from commands.gate.screening import Screener
from commands.gate.shell import Protected, Surroundings
from commands.gate.shell.calls import Shell
from commands.gate.shell.places import resolve
from commands.gate.teaching.projects import team_of
from commands.gate.teaching.team_rules import project_key, project_of, read_team_rules
from commands.runtime import Runtime
from projections.language import _
from projections.queries.teaching import trust_in
from projections.views.gate.teaching import kept_text
from projections.views.gate.team_file import TEAM_FILE
from projections.views.phrases import excerpt

Folder = Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"^[^\x00-\x1f]+\Z")]


class CommandToAllow(Struct, forbid_unknown_fields=True):
    """Always allow a command as it would run in `cwd`: in that folder's project, or for one session."""

    command: Annotated[str, Meta(min_length=1, max_length=100_000)]
    cwd: Folder
    shell: Shell = "bash"
    session: Id | None = None


class RulesToTrust(Struct, forbid_unknown_fields=True):
    """Trust what the `.wakeledger.toml` of the project of `folder`, or else of `session`, relaxes.

    Without `digest` nothing changes: the answer shows the relaxations, and has their digest in `ids`.
    """

    folder: Folder | None = None
    session: Id | None = None
    digest: Id | None = None


def feature(runtime: Runtime, protected: Protected) -> Feature:
    async def folder_of(session: str) -> str:
        return runtime.log.text((await runtime.session(session)).opened).get("cwd") or ""

    async def allow(said: Said, request: CommandToAllow) -> Done:
        subject = Subject(request.shell, request.command, _existing("cwd", request.cwd))
        opened_in = await folder_of(request.session) if request.session else ""
        folder = opened_in if opened_in and Path(request.cwd).is_relative_to(opened_in) else subject.directory
        examination, offer = await Screener(runtime, protected).foresee(subject, folder)
        findings = examination.inspection.findings
        if offer is None:
            rules = ", ".join(each.rule for each in findings if each.hard == examination.inspection.hard)
            wording = (
                _("The command breaks a hard rule, which nothing lifts: {rules}.")
                if examination.inspection.hard
                else _("The command can only be approved one call at a time: {rules}.")
            )
            raise Rejected(wording.format(rules=rules))
        if examination.inspection.harmless:
            return Done(_("The command is harmless, so it runs already. Nothing was kept."))
        command = teaching.Allow(said, offer.patterns, offer.text, request.session)
        id = await runtime.submit(teaching.allow, command, said.key)
        remark = [] if findings else [_("No rule stops the command now. This keeps the judge from doing so.")]
        if "*" in request.command:
            remark.append(
                _("Here * is not a wildcard. For wider patterns, use [shell.relax] in config.toml.")
            )
        return Done("\n".join([kept_text(id, request.session, offer.text), *remark]), [id])

    async def trust(said: Said, request: RulesToTrust) -> Done:
        if not (folder := request.folder or (request.session and await folder_of(request.session))):
            raise Rejected(_("folder: name a folder of the project."))
        project = project_of(_existing("folder", folder), Surroundings.here(runtime.home.path))
        await team_of(runtime, project)
        file = Path(project or folder, TEAM_FILE)
        if not project:
            raise Rejected(_("folder: {folder} is in no project.").format(folder=folder))
        if (rules := read_team_rules(project)) is None:
            raise Rejected(_("There is no {file}.").format(file=file))
        if rules.problem:
            raise Rejected(f"{file}: {rules.problem}")
        if (digest := rules.relaxations) is None:
            return Done(_("{file} relaxes nothing. Its rules apply without trust.").format(file=file))
        key, lines = project_key(runtime.home, project), rules.relaxation_lines()
        if request.digest is None:
            if known := trust_in(runtime.state, key, digest):
                return Done(_("{file} is trusted already, as {id}.").format(file=file, id=known.id))
            heading = _("{file} would relax the gate in this project:").format(file=file)
            how = _("In a session, `/wake trust {digest}` trusts exactly this.").format(digest=digest)
            shown = [heading, *(f"  {line}" for line in lines), *[how] * (request.folder is None)]
            return Done("\n".join(shown), [digest])
        if request.digest != digest:
            raise Rejected(
                _("digest: {file} does not say what {digest} stands for. Look at it again.").format(
                    file=file, digest=excerpt(request.digest)
                )
            )
        text = {"patterns": "\n".join(lines), "project": project}
        id = await runtime.submit(teaching.trust, teaching.Trust(said, key, digest, text), said.key)
        wording = _(
            "Trusted {file} as {id}, until what it relaxes changes. `wakeledger revoke {id}` ends that."
        )
        return Done(wording.format(file=file, id=id), [id])

    return Feature(actions=[Action("allow", CommandToAllow, allow), Action("trust", RulesToTrust, trust)])


def _existing(field: str, folder: str) -> str:
    if not (Path(folder).is_absolute() and Path(folder).is_dir()):
        raise Rejected(_("{field}: give the absolute path of a folder that exists.").format(field=field))
    return resolve(folder, "/")
