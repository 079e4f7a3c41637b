"""The `[judge]` table."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from commands.config.ranges import Minutes, one_of
from eventstore.events.policy import DEFAULT, JudgePolicy
from projections.language import _

Probability = Annotated[float, Meta(ge=0, le=1)]
# No user, password or query: the judge's key belongs under `tokens/`, where agents cannot read it.
BaseUrl = Annotated[str, Meta(pattern=r"^https?://[^\s@?#/][^\s@?#]*\Z", examples=["https://host/path"])]
Variable = Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]{0,63}\Z", examples=["TYPESAFE_API_KEY"])]


class Question(Struct, frozen=True):
    """What the judge is asked about a command. A yes means that the command should be stopped."""

    instructions: str
    yes: str = ""
    no: str = ""


class JudgeSettings(JudgePolicy, frozen=True):
    retry_limit: Annotated[int, Meta(ge=1, le=1000)] = DEFAULT.judge.retry_limit
    never_ask: tuple[Literal["revise", "block"], ...] = ()
    quota_pause_minutes: Minutes = DEFAULT.judge.quota_pause_minutes
    auth_pause_minutes: Minutes = DEFAULT.judge.auth_pause_minutes
    while_degraded: Annotated[str, one_of("rules", "allow")] = DEFAULT.judge.while_degraded

    provider: Literal["typesafe", "openrouter"] = "typesafe"
    base_url: BaseUrl | None = None
    model: str | None = None
    key_env: Variable | None = None
    question: Question | None = None
    revise_at: Probability = 0.5
    block_at: Probability = 0.7
    deadline_seconds: Annotated[float, Meta(gt=0, le=10)] = 1.8
    cache_size: Annotated[int, Meta(ge=0, le=100_000)] = 256
    upload_scripts: bool = True
    max_upload_characters: Annotated[int, Meta(ge=1, le=200_000)] = 24_000
    tell_sessions: bool = True
    usd_per_million_tokens: Annotated[float, Meta(ge=0, le=1000)] = 0.042

    def check(self) -> None:
        if self.revise_at > self.block_at:
            raise ValueError(_("revise_at must not be above block_at."))

    @property
    def key_name(self) -> str:
        """The name of the judge's key in the environment, and in the host's credential store."""
        return self.key_env or f"{self.provider.upper()}_API_KEY"
