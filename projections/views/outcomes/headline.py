"""A turn's state in words: what it is, which facts make it so, and what the agent claims."""

from collections.abc import Iterator

from eventstore.events.outcomes import Claim
from projections.folds.turns import Failure, TurnFacts
from projections.language import _, ngettext
from projections.queries.outcomes import TurnState, state_of
from projections.views.grants.limits import limit_name


def state_name(state: TurnState) -> str:
    return {
        "running": _("Running"),
        "done": _("Done"),
        "failed": _("Failed"),
        "limit": _("Stopped by a limit"),
        "cut_short": _("Cut short"),
        "needs_you": _("Needs you"),
        "nothing_to_do": _("Nothing to do"),
    }[state]


def headline(turn: TurnFacts) -> str:
    state = state_name(state_of(turn))
    claim = [claim_phrase(turn.claim)] if turn.claim else []
    clauses = _("; ").join([*claim, *_ending(turn), *_facts(turn)])
    return _("{state}: {clauses}").format(state=state, clauses=clauses) if clauses else state


def claim_phrase(claim: Claim) -> str:
    return {
        "done": _("says done"),
        "failed": _("says it failed"),
        "needs_you": _("says it needs you"),
        "nothing_to_do": _("says there was nothing to do"),
    }[claim]


def _ending(turn: TurnFacts) -> Iterator[str]:
    """Why the turn did not run to its end."""
    refusals: dict[str | None, str] = {
        "notice_withdrawn": _("its notice had been withdrawn"),
        "follow_on_exhausted": _("its wake had no follow-on turns left"),
        "grant_ended": _("its grant had ended"),
        "paused": _("unattended work was paused"),
        "limit_reached": _("its work had reached a limit"),
    }
    if turn.limit:
        yield limit_name(turn.limit)
    elif turn.rejection in refusals:
        yield refusals[turn.rejection]
        if not turn.requests:
            yield _("the agent never saw what opened it")
    elif turn.halted:
        yield refusals[turn.halted]
    elif turn.outcome not in (None, "completed"):
        endings: dict[str | None, str] = {
            "error": _("the model's provider or the host failed"),
            "interrupted": _("the host stopped during the turn"),
            "blocked": _("the host refused its next step"),
            "max-tokens": _("the reply reached its length limit"),
        }
        yield endings.get(turn.outcome, _("it was cancelled"))


def _facts(turn: TurnFacts) -> Iterator[str]:
    failure = turn.failed_command or turn.failed_call
    calls = sum(id.startswith("a") for id in turn.waits_for)
    if calls:
        yield ngettext("it asked you to approve {n} call", "it asked you to approve {n} calls", calls).format(
            n=calls
        )
    if len(turn.waits_for) > calls:
        yield _("it asked you for a grant")
    if turn.unanswered_question:
        yield _("nobody answered its question")
    # A limit denies the call that meets it, and has been named already.
    if failure and not (failure.what == "denied" and (turn.waits_for or turn.limit)):
        yield _failure(failure)
    elif turn.failures and not (turn.waits_for or turn.unanswered_question):
        wording = ngettext("{n} call failed on the way", "{n} calls failed on the way", turn.failures)
        yield wording.format(n=turn.failures)
    if turn.denials and not (turn.waits_for or turn.failed_call):
        yield ngettext("{n} call was denied", "{n} calls were denied", turn.denials).format(n=turn.denials)
    if turn.failed_subagents:
        wording = ngettext("{n} subagent failed", "{n} subagents failed", turn.failed_subagents)
        yield wording.format(n=turn.failed_subagents)
    if n := turn.failing_subagents:
        wording = ngettext("{n} subagent's last command failed", "{n} subagents' last commands failed", n)
        yield wording.format(n=n)
    if turn.open_calls and turn.outcome == "completed":
        yield _("the host did not report how its calls ended")


def _failure(failure: Failure) -> str:
    clause = {
        "command": _("its last command failed"),
        "job": _("its background job failed"),
        "call": _("its last call failed"),
        "denied": _("its last call was denied"),
    }[failure.what]
    if failure.exit_code is None:
        return clause
    return _("{failure} (exit code {code})").format(failure=clause, code=failure.exit_code)
