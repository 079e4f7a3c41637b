"""A session's vitals, as told to its model: which model runs, how full the context is, and how fast."""

from typing import Annotated

from msgspec import Meta, Struct

from projections.language import _
from projections.views.phrases import excerpt, quoted

Count = Annotated[int, Meta(ge=0, le=10**12)]

WARNING_PERCENTS = (80, 90)
LEAST_CHANGE_TOKENS = 2048


class Vitals(Struct, frozen=True):
    """What the host knows as a turn begins."""

    model: str = ""
    effort: str = ""
    window: Count = 0  # The size of the context window in tokens, or 0 if it is unknown.
    # The last reply's usage, if the provider reported it and the history has not been compacted since.
    input_tokens: Count = 0
    cached_tokens: Count = 0
    output_tokens: Count = 0
    reply_milliseconds: Count = 0
    # Without those counts, the host sends the size of the history. Wide characters are Chinese and the like.
    narrow_characters: Count = 0
    wide_characters: Count = 0

    @property
    def measured(self) -> int:
        return self.input_tokens + self.cached_tokens + self.output_tokens

    @property
    def used(self) -> int:
        # The host's own estimate is four characters a token, but a Chinese character is nearly a whole one.
        return self.measured or self.narrow_characters // 4 + self.wide_characters

    @property
    def percent(self) -> int | None:
        return 100 * self.used // self.window if self.window else None

    @property
    def thinking(self) -> bool:
        return self.effort not in ("", "off", "none")

    def gist(self) -> str:
        """A summary that changes only with the model, the effort or a sizeable change in context use."""
        level = self.used // max(LEAST_CHANGE_TOKENS, self.window // 20)
        return f"{excerpt(self.model)} {excerpt(self.effort)} {level}"


def vitals_line(vitals: Vitals, error: str | None) -> str:
    parts = [excerpt(vitals.model)]
    if vitals.effort:
        parts.append(_("thinking: {effort}").format(effort=excerpt(vitals.effort)))
    if vitals.used:
        wording = (
            _("{n:,} tokens of context") if vitals.measured else _("an estimated {n:,} tokens of context")
        )
        share = "" if vitals.percent is None else f" ({vitals.percent}%)"
        parts.append(wording.format(n=vitals.used) + share)
    if sent := vitals.input_tokens + vitals.cached_tokens:
        parts.append(_("{n}% from the cache").format(n=100 * vitals.cached_tokens // sent))
    if vitals.output_tokens and vitals.reply_milliseconds:
        speed = 1000 * vitals.output_tokens / vitals.reply_milliseconds
        parts.append(_("{n:.0f} tokens a second").format(n=speed))
    if error:
        parts.append(_("the last turn failed: {error}").format(error=quoted(error, 300)))
    return _("Vitals: {parts}.").format(parts="; ".join(filter(None, parts)))


def context_warning(percent: int) -> str:
    return _(
        "This session's context is over {percent}% full. Save what matters with remember and update_state, "
        "and suggest a new session. There, `/wake move` brings your alarms along."
    ).format(percent=percent)


def thinking_hint() -> str:
    return _(
        "Deep thinking is on. For everyday talk, turning it off in the model menu is faster and cheaper. "
        "Mention that once, if it fits."
    )
