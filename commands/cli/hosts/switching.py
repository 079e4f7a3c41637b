"""Offers to take over from the plugins that wakeledger replaces, and from DSH's own scheduler."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import msgspec
import tomlkit

from commands.cli.client import act, at_a_terminal
from commands.cli.failures import BadInput
from commands.cli.pasting import pasteable
from commands.config.judge import JudgeSettings
from commands.config.reading import BadConfig, read_settings
from commands.config.settings import Settings
from commands.decide.base import Rejected
from commands.gate.judge.keys import key_file, store_key
from commands.home import Home
from commands.hosts.dsh import leftovers, predecessors
from commands.hosts.dsh.installer import host_id
from commands.hosts.dsh.profiles import Profile, dsh_home
from commands.hosts.dsh.session_logs import SessionLog, open_session_log, session_files
from commands.hosts.importing.past import BadSessionLog
from projections.language import _, ngettext
from projections.views.phrases import printable


class Offer(NamedTuple):
    finding: str
    question: str
    carry_out: Callable[[], None]


def offer_to_switch(profiles: Sequence[Profile]) -> None:
    """Report what wakeledger could take over. Nothing changes unless the user agrees at a terminal."""
    for offer in list(_offers(profiles)):
        click.echo(f"\n{offer.finding}")
        if not at_a_terminal():
            click.echo(_("Run `wakeledger doctor` in a terminal to switch over. See docs/switching.md."))
        elif click.confirm(offer.question):
            offer.carry_out()


def _offers(profiles: Sequence[Profile]) -> Iterator[Offer]:
    takeovers = {
        predecessors.GUARD: (_("Disable it, and bring over its judge key and thresholds?"), _take_over_guard),
        predecessors.WATCH: (
            _("Disable it, bring over its settings, and propose its rooms?"),
            _take_over_watcher,
        ),
        predecessors.COMPANION: (
            _("Disable it? Its sessions can't be continued while it is off."),
            _take_over_companion,
        ),
    }
    for profile in profiles:
        for plugin in predecessors.enabled_plugins(profile):
            finding = _("{plugin} is enabled in profile {profile}, and wakeledger does its job.")
            question, take_over = takeovers[plugin]
            finding = finding.format(plugin=plugin, profile=profile.name)
            yield Offer(finding, question, partial(_replace, profile, plugin, take_over))
    if profiles and (alarms := leftovers.active_alarms()):
        finding = ngettext(
            "DSH's own scheduler has {n} alarm. It wakes with no grant, so its tool calls will ask.",
            "DSH's own scheduler has {n} alarms. They wake with no grant, so their tool calls will ask.",
            len(alarms),
        )
        question = _(
            "Quit DSH first. Switch its alarms off, and propose them in wakeledger for you to confirm?"
        )
        # Only the desktop and web profiles have the scheduler.
        owner = max(profiles, key=lambda profile: (profile.name == "desktop", profile.name == "web"))
        yield Offer(finding.format(n=len(alarms)), question, partial(_take_over_alarms, owner))


def _replace(profile: Profile, plugin: str, take_over: Callable[[Profile], None]) -> None:
    take_over(profile)
    predecessors.disable(profile, plugin)
    click.echo(_("Disabled {plugin}, from DSH's next start. Its files are untouched.").format(plugin=plugin))


def _take_over_guard(profile: Profile) -> None:
    _bring_settings(profile, predecessors.GUARD)
    home, typesafe = Home.find(), JudgeSettings(provider="typesafe")
    if (key := predecessors.judge_key(profile)) and not key_file(home, typesafe).exists():
        click.echo(_("  Copied the judge key to {path}").format(path=store_key(home, typesafe, key)))


def _take_over_watcher(profile: Profile) -> None:
    rooms = predecessors.rooms_for_every_session(profile)
    _bring_settings(profile, predecessors.WATCH)
    if rooms:
        line = tomlkit.array()
        line.extend(rooms)
        click.echo(
            _("The plugin watched rooms in every session. To grant that, put this under [technocore]:")
        )
        click.echo(printable(f"  subscriptions = {line.as_string()}"))
    for log in _session_logs():
        try:
            watched = leftovers.watched_rooms(log)
        except BadSessionLog as error:
            _skipped(log.header.id, error)
            continue
        for room, mode in watched.items():
            _propose(profile, log, room, watch={"room": room, "mode": mode})


def _take_over_companion(profile: Profile) -> None:
    folder = pasteable(Path.home() / ".dsh" / "aiyayi")  # aiyayi's default folder, whatever DSH_HOME says.
    advice = _("Next: `wakeledger dsh install --companion`, and `wakeledger import aiyayi {folder}`.")
    click.echo(advice.format(folder=folder))


def _take_over_alarms(profile: Profile) -> None:
    logs = {log.header.id: log for log in _session_logs()}
    proposed = []
    for id, task in leftovers.active_alarms().items():
        if task.session not in logs:
            _skipped(id, _("its session is gone"))
        elif _propose(profile, logs[task.session], id, alarm=task.record):
            proposed.append(id)
    if proposed:
        backup = leftovers.switch_off(proposed)
        click.echo(
            _("Switched off in DSH. DSH's earlier list of alarms is kept as {path}.").format(path=backup)
        )


def _bring_settings(profile: Profile, plugin: str) -> None:
    """Copy a plugin's settings into config.toml.

    A setting is skipped if it equals wakeledger's default, or if the user has already set that key.
    """
    home = Home.find()
    read_settings(home.config)
    written = home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""
    settings, left = predecessors.translate(profile, plugin)
    defaults = msgspec.json.decode(msgspec.json.encode(Settings()))
    # Each setting is validated on its own, in two rounds: one threshold may be valid only after the other.
    waiting = {key: value for key, value in settings.items() if value not in (None, _value_at(defaults, key))}
    refused = {}
    for key in [*waiting, *waiting]:
        draft = tomlkit.parse(written)
        if _value_at(draft.unwrap(), key) is None:
            *tables, name = key.split(".")
            reduce(lambda table, each: table.setdefault(each, {}), tables, draft)[name] = waiting[key]
            try:
                _check(draft.as_string())
            except BadConfig as error:
                refused[key] = str(error).partition("config.toml: ")[2]
                continue
            refused.pop(key, None)
            written = draft.as_string()
            click.echo(printable(f"  {key} = {waiting[key]}"))
    home.write(home.config, written)
    for key, problem in refused.items():
        _skipped(key, problem)
    for key in left:
        _skipped(key, _("docs/switching.md says what takes its place"))


def _check(config: str) -> None:
    with TemporaryDirectory() as folder:
        file = Path(folder, "config.toml")
        file.write_text(config, encoding="utf-8")
        read_settings(file)


def _value_at(table: dict[str, Any], dotted: str) -> Any:
    *tables, name = dotted.split(".")
    return reduce(lambda inner, each: inner.get(each, {}), tables, table).get(name)


def _session_logs() -> Iterator[SessionLog]:
    folder = dsh_home() / "sessions"
    for file in session_files(folder) if folder.is_dir() else ():
        try:
            yield open_session_log(file)
        except BadSessionLog as error:
            _skipped(file.parent.name, error)


def _propose(profile: Profile, log: SessionLog, name: str, **what: object) -> bool:
    header = log.header
    try:
        done = act(
            "adopt",
            session=header.id,
            host=host_id(profile),
            created=header.created_at,
            next_seq=max((event.seq + 1 for event in log.events()), default=0),
            cwd=header.cwd,
            preset=header.agent_preset,
            **what,
        )
    except (BadInput, BadSessionLog, Rejected) as error:
        _skipped(name, error)
        return False
    for id in done.ids:
        click.echo(_("  It wakes nobody until you confirm it: wakeledger grant --confirm {id}").format(id=id))
    return True


def _skipped(what: str, why: object) -> None:
    click.echo(printable(_("  Not brought over: {what}: {why}").format(what=what, why=why)))
