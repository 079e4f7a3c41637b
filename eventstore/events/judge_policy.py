"""The `[judge]` section of the configuration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Probability = Annotated[float, Meta(ge=0, le=1)]
Minutes = Annotated[int, Meta(ge=1, le=7 * 24 * 60)]


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    """A yes means that the command should be stopped."""

    instructions: str
    yes: str = ""
    no: str = ""


class JudgePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    provider: Literal["typesafe", "openrouter"] = "typesafe"
    # No user, password or query: the configuration is recorded in the log, and holds no secrets.
    base_url: Annotated[str, Meta(pattern=r"^https?://[^\s@?#/][^\s@?#]*\Z")] | None = None
    model: str | None = None
    key_env: Annotated[str, Meta(pattern=r"^[A-Z_][A-Z0-9_]{0,63}\Z")] | None = None
    question: Question | None = None
    revise_at: Probability = 0.5
    block_at: Probability = 0.7
    retry_limit: Annotated[int, Meta(ge=1, le=1000)] = 2
    never_ask: tuple[Literal["revise", "block"], ...] = ()  # Denied even where a human could be asked.
    deadline_seconds: Annotated[float, Meta(gt=0, le=10)] = 1.8
    cache_size: Annotated[int, Meta(ge=0, le=100_000)] = 256
    upload_scripts: bool = True
    max_upload_characters: Annotated[int, Meta(ge=1, le=200_000)] = 24_000
    quota_pause_minutes: Minutes = 15
    auth_pause_minutes: Minutes = 30
    while_degraded: Literal["rules", "allow"] = "rules"
    tell_sessions: bool = True
    usd_per_million_tokens: Annotated[float, Meta(ge=0, le=1000)] = 0.042

    def __post_init__(self) -> None:
        if self.revise_at > self.block_at:
            raise ValueError("revise_at must not be above block_at")

    @property
    def key_name(self) -> str:
        """In the host's credential store, and in the environment."""
        return self.key_env or f"{self.provider.upper()}_API_KEY"
