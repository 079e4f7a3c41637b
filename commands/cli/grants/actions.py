"""The verbs by which a human gives and ends grants, pauses wakes, and approves denied calls."""

from typing import Any

import click

from commands.cli.client import act, require_terminal
from commands.cli.log_options import opened_log, session_asked
from projections.language import _


def _whole_id(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Expand part of a session's id to the whole id, as the verbs that read the log do."""
    return session_asked(opened_log(None), value) if value else value


_session_option = click.option("--session", callback=_whole_id, help="Only this session.")


def _names(context: click.Context, option: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [name.strip() for name in value.split(",") if name.strip()]


@click.command()
@click.option("--session", callback=_whole_id, help="The session to wake. A part of its id will do.")
@click.option(
    "--tools", callback=_names, help="Sets (read, research, coding, companion) or globs, with commas."
)
@click.option("--led-tools", callback=_names, help="Like --tools, for turns that untrusted text opened.")
@click.option("--days", metavar="NUMBER", help="How long the grant lasts.")
@click.option("--wakes", type=int, help="The most wakes in all.")
@click.option("--wakes-per-day", type=int)
@click.option("--gap-seconds", type=int, help="The least time between wakes.")
@click.option("--follow-on-turns", type=int, help="Turns that finished jobs may open after each wake.")
@click.option("--usd", metavar="NUMBER", help="The most US dollars in all.")
@click.option("--steps", type=int, help="Model requests for each wake, with those of its subagents.")
@click.option("--minutes", type=int, help="Minutes of work for each wake.")
@click.option("--subagents", type=int, help="Subagents for each wake.")
@click.option("--branches", callback=_names, help="Where it may push, like fix/*. Other pushes then ask.")
@click.option("--quiet-hours", metavar="22:00-07:00")
@click.option("--tz", "time_zone", help="The zone of the quiet hours.")
@click.option("--confirm", metavar="ID", help="Confirm a proposed grant instead.")
@click.option("--renew", metavar="ID", help="Renew a grant instead. Takes --days, --wakes and --session.")
@click.option("--move", metavar="ID", help="Move a grant and its triggers to --session instead.")
def grant(confirm: str | None, renew: str | None, move: str | None, **terms: Any) -> None:
    """Give a session the right to set its own alarms, within the terms that you name."""
    chosen = {name: id for name, id in (("confirm", confirm), ("renew", renew), ("move", move)) if id}
    if len(chosen) > 1 or not (chosen or terms["session"]):
        raise click.UsageError(_("Give --session for a new grant, or one of --confirm, --renew and --move."))
    require_terminal()
    if confirm:
        _ask_about_exact_text(confirm)
    action = next(iter(chosen), "grant")
    act(action, grant=chosen.get(action), **terms)


def _ask_about_exact_text(id: str) -> None:
    """The human may have only the agent's word for what a check would run or fetch."""
    from projections.folding import fold
    from projections.views.service.status import proposal_status

    state = fold(log := opened_log(None))
    if id in state.proposals and (exact := proposal_status(log, state, state.proposals[id]).exact):
        click.echo(exact)
        click.confirm(_("Go ahead?"), abort=True)


@click.command()
@click.argument("id", required=False)
@click.option("--session", callback=_whole_id, help="Revoke all of this session's grants.")
def revoke(id: str | None, session: str | None) -> None:
    """End a grant or turn down a proposal (g7), a call or its pass (a3), or an "always" or a trust (p2)."""
    if not (id or session):
        raise click.UsageError(_("Give an id, or --session."))
    act("revoke", grant=id, session=session)


@click.command()
@_session_option
def pause(session: str | None) -> None:
    """Hold all unattended work, and cancel its turns. A pause survives restarts, and the gate stays on."""
    act("pause", session=session)


@click.command()
@_session_option
def resume(session: str | None) -> None:
    """End a pause, or the backoff after failed turns."""
    require_terminal()
    act("resume", session=session)


@click.command("continue")
@click.argument("position", type=int, required=False)
@_session_option
def continue_(position: int | None, session: str | None) -> None:
    """Renew the allowance of work that a limit stopped, and wake its session. `status` gives POSITION."""
    require_terminal()
    act("continue", position=position, session=session)


def _calls(ids: tuple[str, ...], every: bool, session: str | None) -> dict[str, Any]:
    named = [id for word in ids for id in word.split(",") if id not in ("", "all")]
    if bool(named) == (every or "all" in ids):
        raise click.UsageError(_("Give either ids, or --all."))
    return {"approvals": named, "all": not named, "session": session}


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="All that wait, but none that untrusted text led to.")
@_session_option
@click.option("--always", type=click.Choice(["session", "project"]), help="Allow them from now on too.")
def approve(ids: tuple[str, ...], every: bool, session: str | None, always: str | None) -> None:
    """Let the denied calls IDS through once, and wake their sessions to make them."""
    calls = _calls(ids, every, session)
    require_terminal()
    act("approve", always=always, **calls)


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="All that wait.")
@_session_option
def reject(ids: tuple[str, ...], every: bool, session: str | None) -> None:
    """Turn down the denied calls IDS, or take back their passes."""
    act("reject", **_calls(ids, every, session))


@click.command()
@click.argument("id", required=False)
@_session_option
def ack(id: str | None, session: str | None) -> None:
    """Mark the woken turn of notice ID as seen, or all of them."""
    act("ack", notice=id, session=session)
