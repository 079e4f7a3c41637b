"""What the companion is told as each turn begins: the time, its note, wishes, alarms and grant.

A topic with nothing to report gets no line.
"""

from collections.abc import Mapping

from eventstore.events.base import DAY, HOUR, MINUTE
from eventstore.log import Log
from projections.folds.companion import Note
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.schedules import next_due_time, schedule_of, to_datetime
from projections.views.companion.memory import outside_label
from projections.views.phrases import quoted, reason_phrase, span, when, zone_of

NOTE_CHARS = 500
SHOWN_WISHES = 3
SHOWN_ALARMS = 5
AWAY = 10 * MINUTE


def presence(log: Log, state: State, session: Session, human: bool, now: int) -> list[str]:
    zone, companion = zone_of(state, session.node), state.companion
    lines = [_clock(now, zone)]
    if companion.visited_at is not None and (now - companion.visited_at >= AWAY or not human):
        wording = _("The user is back after {span}.") if human else _("The user last wrote {span} ago.")
        lines.append(wording.format(span=_roughly(now - companion.visited_at)))
    if companion.note and (words := _words(log.text(companion.note.position), companion.note)):
        lines.append(
            _("Your note of {time}: {words}").format(time=when(companion.note.time, zone), words=words)
        )
    lines += wish_lines(log, state, SHOWN_WISHES)
    lines += _alarm_lines(log, state, session)
    lines += _grant_lines(state, session, now)
    lines.append(
        _("You run on wakeledger {version}.").format(version=state.nodes[session.node].product_version)
    )
    return lines


def wish_lines(log: Log, state: State, most: int | None) -> list[str]:
    wishes = state.companion.wishes
    texts = log.texts(note.position for note in wishes.values())
    lines = [
        f"- {id} {words}" for id, note in wishes.items() if (words := _words(texts[note.position], note))
    ]
    return [_("Open wishes: {n}").format(n=len(lines)), *lines[-(most or 0) :]] if lines else []


def _clock(now: int, zone: str) -> str:
    local = to_datetime(now, zone)
    weekday = _("Monday Tuesday Wednesday Thursday Friday Saturday Sunday").split()[local.weekday()]
    stamp = local.isoformat(" ", "seconds")
    return _("It is {weekday}, {time} (UTC{offset}, {zone}).").format(
        weekday=weekday, time=stamp[:19], offset=stamp[19:], zone=zone
    )


def _roughly(length: int) -> str:
    unit = DAY if length >= 2 * DAY else HOUR if length >= 2 * HOUR else MINUTE
    return span(max(length - length % unit, MINUTE))


def _words(slots: Mapping[str, str | None], note: Note) -> str:
    if not (text := slots.get("text")):
        return ""
    return quoted(text, NOTE_CHARS) + ("" if note.taint == "clean" else f" ({outside_label()})")


def _alarm_lines(log: Log, state: State, session: Session) -> list[str]:
    alarms = [
        trigger
        for trigger in state.triggers.values()
        if trigger.session == session.id and schedule_of(trigger.armed.spec)
        if trigger.waiting or not trigger.spent
    ]
    alarms.sort(key=lambda alarm: (alarm.waiting is None, alarm.due or 0))
    lines = [_alarm_line(log, alarm, zone_of(state, session.node)) for alarm in alarms[:SHOWN_ALARMS]]
    return [_("Alarms in this session: {n}").format(n=len(alarms)), *lines] if alarms else []


def _alarm_line(log: Log, alarm: Trigger, zone: str) -> str:
    # What a stranger dictated must not enter a turn that counts as clean.
    spec, text = alarm.armed.spec, {} if alarm.armed.taint == "led" else log.text(alarm.armed.words)
    parts = [quoted(text[slot], 160) for slot in ("title", "note") if slot in text]
    if alarm.armed.taint != "clean":
        parts.append(outside_label())
    if alarm.due is not None and (schedule := schedule_of(spec)) and not alarm.spent:
        # A rule with COUNT=1 looks like a repeating one, so check for a further due time.
        repeats = next_due_time(schedule, alarm.due) is not None
        wording = _("repeats, next at {time}") if repeats else _("once, at {time}")
        parts.append(wording.format(time=when(alarm.due, zone)))
    if alarm.waiting:
        parts.append(_("overdue and not delivered"))
    if alarm.refused:
        parts.append(", ".join(map(reason_phrase, alarm.refused)))
    return f"- {alarm.id} " + "; ".join(parts)


def _grant_lines(state: State, session: Session, now: int) -> list[str]:
    standing = [grant for grant in state.grants.values() if grant.terms.standing]
    if here := [grant for grant in standing if grant.session == session.id and grant.live(now)]:
        until = when(here[-1].terms.expires, zone_of(state, session.node))
        return [_("Grant {id} lets you set your own alarms until {time}.").format(id=here[-1].id, time=until)]
    in_use = {trigger.grant for trigger in state.triggers.values()}
    for grant in reversed(standing):
        if grant.live(now):
            wording = _(
                "Your grant {id} and its alarms are in another session. `/wake move {id}` brings them here."
            )
        elif grant.id in in_use and grant.ended != "revoked":
            wording = _(
                "Your grant {id} has expired, so its alarms are silent. `/wake renew {id}` renews it."
            )
        else:
            continue
        if state.sessions[grant.session].preset == session.preset:
            return [wording.format(id=grant.id)]
    return []
