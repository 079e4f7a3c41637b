"""Turn summaries as lines of text."""

from collections.abc import Iterable, Iterator, Sequence

from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.checkpoints.lines import brief_lines
from projections.views.outcomes.summary import LostJob, TurnSummary, merged
from projections.views.phrases import excerpt, quoted, when

REPLY_CHARS = 400
OUTPUT_CHARS = 240


def verdict_line(turn: TurnSummary) -> str:
    """The headline, and the cost if the model was asked."""
    if turn.usd is None and not turn.usd_known:
        return " · ".join([turn.headline, _("cost unknown")])
    return f"{turn.headline} · {turn.cost}" if turn.tokens else turn.headline


def word_lines(turn: TurnSummary, reply_chars: int = REPLY_CHARS) -> Iterator[str]:
    """What the agent, its failed call and its host said. Keep these from a model: they may be tainted."""
    if turn.reply:
        wording = _("Reply: {words}") if turn.taint == "clean" else _("Reply, after untrusted text: {words}")
        yield wording.format(words=f"“{_both_ends(turn.reply, reply_chars)}”")
    if turn.note:
        wording = (
            _("Its note: {words}") if turn.taint == "clean" else _("Its note, after untrusted text: {words}")
        )
        yield wording.format(words=quoted(turn.note, reply_chars))
    final = list(dict.fromkeys(each.call for each in turn.stopped if not each.approval))
    yield from (_("Denied {call}. No approval can lift that.").format(call=call) for call in final)
    if (failure := turn.failure) and failure.denied:
        # Otherwise the call is listed above, or with what waits for a human.
        if turn.state == "failed" and failure.call not in final:
            yield _("{call} was denied.").format(call=failure.call)
    elif failure:
        tail = excerpt(failure.output or "", len(failure.output or ""))
        tail = tail if len(tail) <= OUTPUT_CHARS else f"…{tail[-OUTPUT_CHARS:]}"
        yield f"{failure.call} → {tail}" if tail else _("{call} failed.").format(call=failure.call)
    if turn.error:
        yield excerpt(turn.error, OUTPUT_CHARS)
    for changes in turn.changes:
        yield from brief_lines(changes)


def digest_lines(turns: Iterable[TurnSummary], zone: str, *, words: bool) -> Iterator[str]:
    """A line for each turn, with its words below. Quiet turns that are alike share one line, at the end."""
    quiet: dict[object, list[TurnSummary]] = {}
    for turn in turns:
        if turn.quiet:
            quiet.setdefault((turn.session, turn.about, turn.state, turn.claim), []).append(turn)
        else:
            yield from _turn_lines(turn, zone, words)
    for alike in quiet.values():
        yield from _turn_lines(alike[0], zone, words) if len(alike) == 1 else [_folded(alike, zone, words)]


def lost_job_line(job: LostJob, zone: str, *, words: bool) -> str:
    return _("Background job {job} in {session}, begun at {time}, was lost when its host stopped.").format(
        job=f"{job.job} ({job.call})" if words else job.job,
        session=job.session,
        time=when(to_instant(job.started), zone),
    )


def _turn_lines(turn: TurnSummary, zone: str, words: bool) -> Iterator[str]:
    about = f"  {turn.about}" if words else ""
    yield f"{verdict_line(turn)}  {when(to_instant(turn.start), zone)}  {turn.session}{about}  #{turn.opened}"
    if words:
        yield from (f"  {line}" for line in word_lines(turn))


def _folded(turns: Sequence[TurnSummary], zone: str, words: bool) -> str:
    last = merged(turns)
    line = " · ".join([verdict_line(last), _("{n} quiet turns").format(n=len(turns))])
    until = _("until {time}").format(time=when(to_instant(last.start), zone))
    said = [last.about, next(word_lines(last, 80), "")] if words else []
    return "  ".join(filter(None, [line, until, last.session, *said, f"#{last.opened}"]))


def _both_ends(text: str, most: int) -> str:
    """A long reply's verdict stands at its start or its end."""
    line = excerpt(text, len(text))
    return line if len(line) <= most else f"{line[: most // 2]}…{line[-most // 2 :]}"
