"""Finds and disables the three plugins that wakeledger replaces, and translates their settings."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from commands.hosts.dsh.profiles import Profile, SetupError, dsh_home, read_json
from projections.language import _

GUARD, WATCH, COMPANION = PLUGINS = ("dsh-jev-guard", "dsh-technocore-watch", "dsh-aiyayi")
_TYPESAFE = "https://api.typesafe.ai/"


def _same(value: Any) -> Any:
    return value


def _seconds(milliseconds: float) -> float:
    return milliseconds / 1000


def _minutes(milliseconds: float) -> int:
    return round(milliseconds / 60_000)


# For each setting of a plugin: the matching key of config.toml, and a function that converts the value.
_SETTINGS: dict[str, dict[str, tuple[str, Callable[[Any], Any]]]] = {
    GUARD: {
        "lowThreshold": ("judge.revise_at", _same),
        "highThreshold": ("judge.block_at", _same),
        "model": ("judge.model", lambda model: None if model == "jev-latest" else model),
        "endpoint": ("judge.base_url", lambda url: None if url.startswith(_TYPESAFE) else url),
        "apiKeyEnv": ("judge.key_env", lambda name: None if name == "TYPESAFE_API_KEY" else name),
        "timeoutMs": ("judge.deadline_seconds", _seconds),
        "cacheSize": ("judge.cache_size", _same),
        "retryLimit": ("judge.retry_limit", _same),
        "inlineScripts": ("judge.upload_scripts", _same),
        "quotaCooldownMs": ("judge.quota_pause_minutes", _minutes),
        "authCooldownMs": ("judge.auth_pause_minutes", _minutes),
        "degradePolicy": ("judge.while_degraded", {"l0-only": "rules", "off": "allow"}.__getitem__),
        "notifyInSession": ("judge.tell_sessions", _same),
        "pricePerMTok": ("judge.usd_per_million_tokens", _same),
        "lang": ("language", _same),
    },
    WATCH: {
        "origin": ("technocore.origin", _same),
        "commands": ("technocore.command", _same),
        "limits.maxSubscriptionsPerSession": ("technocore.max_rooms_per_session", _same),
        "limits.maxSubscriptionsPerHost": ("technocore.max_rooms", _same),
        "limits.maxConcurrentLongPolls": ("technocore.long_polls", _same),
        "limits.readBudgetFraction": ("technocore.read_budget_fraction", _same),
        "limits.waitSeconds": ("technocore.wait_seconds", _same),
        "limits.floodRepollPacing": ("technocore.flood_pacing", _same),
        "limits.repollLeadMs": ("technocore.flood_lead_seconds", _seconds),
        "limits.floodRepollMinMs": ("technocore.flood_min_seconds", _seconds),
        "coalesce.quietMs": ("technocore.quiet_seconds", _seconds),
        "coalesce.maxDelayMs": ("technocore.max_delay_seconds", _seconds),
        "coalesce.minWakeIntervalMs": ("technocore.min_wake_seconds", _seconds),
        "notice.maxChars": ("technocore.notice_chars", _same),
        "notice.previewChars": ("technocore.preview_chars", _same),
        "notice.wakeOnGap": ("technocore.wake_on_gap", _same),
        "read.pageSize": ("technocore.page_size", _same),
        "read.maxPageChars": ("technocore.page_chars", _same),
        "backfill.maxExportBytes": ("technocore.backfill_bytes", _same),
        "backfill.maxRecords": ("technocore.backfill_records", _same),
        "guard.mode": ("taint.mode", _same),
        "guard.scope": ("taint.scope", _same),
        "guard.tools": ("taint.write_tools", _same),
        "guard.signedTools": ("taint.signing_tools", _same),
        "guard.denySigned": ("taint.deny_signing", _same),
        "guard.allow": ("taint.allow", _same),
    },
}
_HANDLED_SEPARATELY = ("applyTo", "subscriptions", "apiKeyFile", "reviseInAskMode", "blockInAskMode")


class Translated(NamedTuple):
    settings: dict[str, Any]  # By dotted key of config.toml. None stands for our default.
    left: list[str]  # The plugin's keys that the user set but that can't be translated.


def enabled_plugins(profile: Profile) -> list[str]:
    return [bundle for bundle in profile.bundles() if bundle in PLUGINS]


def disable(profile: Profile, plugin: str) -> None:
    """Disable a plugin as DSH's plugin page does: the package stays, and can be enabled there again."""
    profile.set_bundles([bundle for bundle in profile.bundles() if bundle != plugin])


def translate(profile: Profile, plugin: str) -> Translated:
    translated = Translated({}, [])
    shipped = dict(_flattened(_shipped_config(profile, plugin)))
    config = _config(profile, plugin)
    if denied := [verdict for verdict in ("revise", "block") if config.get(f"{verdict}InAskMode") == "deny"]:
        translated.settings["judge.never_ask"] = denied
    for key, value in _flattened(config):
        try:
            ours, convert = _SETTINGS[plugin][key]
            if isinstance(value, yaml.Node):
                raise TypeError("only DSH can evaluate its expressions")
            translated.settings[ours] = convert(value)
        except (AttributeError, KeyError, TypeError):
            if key not in _HANDLED_SEPARATELY and shipped.get(key) != value:
                translated.left.append(key)
    return translated


def judge_key(profile: Profile) -> str | None:
    """The judge's API key that dsh-jev-guard's `guard key set` saved, if any.

    A key in DSH's credential store or in the environment needs no copying: the judge finds it there.
    """
    config = _config(profile, GUARD)
    named = str(config.get("apiKeyFile") or "").strip()
    file = profile.package(GUARD) / named if named else _guard_file(profile, "secrets.json")
    secrets = read_json(file) if file.exists() else {}
    key = secrets.get(config.get("apiKeyEnv", "TYPESAFE_API_KEY")) or secrets.get("apiKey")
    return key.strip() or None if isinstance(key, str) else None


def rooms_for_every_session(profile: Profile) -> list[dict[str, Any]]:
    """The rooms that dsh-technocore-watch follows in every session, as `technocore.subscriptions` entries."""
    config = _config(profile, WATCH)
    names = {"room": "room", "delivery": "mode", "startFrom": "start"}
    listed = config.get("subscriptions") if config.get("applyTo") == "all-root-sessions" else None
    entries = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    return [{ours: str(each[theirs]) for theirs, ours in names.items() if theirs in each} for each in entries]


def _config(profile: Profile, plugin: str) -> dict[str, Any]:
    """The settings that a plugin runs with. Each of DSH's patch layers wholly replaces the one before."""
    config = _shipped_config(profile, plugin)
    for folder in (profile.folder, dsh_home()):
        for patch in _patches(folder):
            match patch:
                case {"id": str(id), "config": dict(replacement)} if plugin in (id, f"dsh-{id}"):
                    config = replacement
    file = _guard_file(profile, "config.json")
    return read_json(file) | config if plugin == GUARD and file.exists() else config


def _shipped_config(profile: Profile, plugin: str) -> dict[str, Any]:
    for patch in _patches(profile.package(plugin)):
        match patch:
            case {"insert": [{"name": name, "config": dict(config)}, *_rest]} if name == plugin:
                return config
    return {}


def _guard_file(profile: Profile, name: str) -> Path:
    """The path of a file of dsh-jev-guard: in its own home (later releases) or else in its package."""
    own = Path(os.environ.get("JEV_GUARD_HOME") or "~/.jev-guard").expanduser() / name
    return own if own.exists() else profile.package(GUARD) / name


class _PatchLoader(yaml.SafeLoader):
    """A YAML loader for DSH's patch files, which leaves `!!js` expressions as unevaluated nodes."""


_PatchLoader.add_constructor("tag:yaml.org,2002:js", lambda _loader, node: node)
# DSH reads YAML 1.2, where `off` and a room named `no` are strings.
_PatchLoader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _loader, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


def _patches(folder: Path) -> list[object]:
    file = folder / "cordis.patch.yml"
    try:
        patches = yaml.load(file.read_bytes(), _PatchLoader) if file.exists() else None
    except yaml.YAMLError as error:
        raise SetupError(_("Cannot read {path}: {error}").format(path=file, error=error)) from error
    return patches if isinstance(patches, list) else []


def _flattened(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value != "":
            yield f"{prefix}{key}", value
