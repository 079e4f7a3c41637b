"""A human who types `/wake confirm` may have only the agent's word for what a check would run.

So the first answer shows the exact text, with a code that the agent cannot work out and pass on instead.
"""

from commands.decide.grants import proposals_meant
from commands.gate.digests import digest_with
from commands.runtime import Runtime
from projections.language import _
from projections.views.service.status import proposal_status

CODE_CHARS = 6


def unread_text(runtime: Runtime, grant: str | None, session: str, code: str) -> str | None:
    """What the human must read first. None if there is nothing, or `code` shows that they have."""
    if len(meant := proposals_meant(runtime.state, grant, session)) != 1:
        return None  # Confirming says what is wrong.
    [proposal] = meant
    exact = proposal_status(runtime.log, runtime.state, proposal).exact
    wanted = digest_with(runtime.home)("read", proposal.id, exact)[:CODE_CHARS]
    if exact is None or code == wanted:
        return None
    how = _("Not confirmed yet. If this is what you want, type: /wake confirm {id} read={code}")
    return f"{exact}\n{how.format(id=proposal.id, code=wanted)}"
