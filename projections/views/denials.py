"""What the gate says about a call that it stops. It never blames a user who was not there."""

from eventstore.events.gate import Finding, GateDecided
from projections.language import _


def objection(finding: Finding | GateDecided) -> str:
    """Why the authority or taint layer objects; empty for the other layers' rules."""
    return {
        "paused": _("The user has paused wakes, and this turn was not opened by the user."),
        "grant_revoked": _("The user has revoked the grant that this turn runs under. Stop here."),
        "grant_expired": _("The grant that this turn runs under has expired."),
        "no_grant": _("No human opened this turn, and no grant covers it."),
        "outside_grant": _("This tool is outside the grant that this turn runs under."),
        "always_ask": _("This tool needs the user's approval each time."),
        "signing_while_led": _("Untrusted text opened this turn, so nothing may be signed in it."),
        "led_by_untrusted": _("Untrusted text opened this turn, so this tool needs the user's approval."),
        "outward_while_exposed": _(
            "This turn has read untrusted text, so sending anything out needs approval."
        ),
        "service_unreachable": _("The service could not be reached."),
    }.get(finding.rule, "")


def denial(decided: GateDecided, reasons: str) -> str:
    opening = _("wakeledger did not run this call. {reasons}").format(reasons=reasons)
    if decided.approval is None:
        return f"{opening} {_('No approval can lift this.')}"
    pending = _(
        "Nobody has approved or refused it: it waits as {id}. The user can allow it once with "
        "`/wake approve {id}` or `wakeledger approve {id}`, and you will then be woken to repeat it. "
        "Do not work around it."
    ).format(id=decided.approval)
    return f"{opening} {pending}"


def refused_by_human() -> str:
    return _("The user was asked and declined this call. Do not work around it.")
