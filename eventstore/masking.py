"""Replacing values that look like secrets, before text is stored or sent anywhere.

A masked value never spans shell syntax, so masking cannot hide what a command does. Every
pattern starts at a fixed word and scans a bounded or disjoint stretch, which keeps time linear.
"""

import re

MASK = "[masked]"

_BARE = r"""[^\s"'`$;&|<>(){}\[\]\\,]"""
_WHOLE = r"(?![(\[{$])"  # Not a call, a subscript or the start of a template.
_QUOTE = r"""\\?["']"""  # A quote, which inside JSON is escaped.
_LITERAL = rf"(?![/~*=%-]|\./|(?i:true|false|none|null)\b){_BARE}{{3,512}}+{_WHOLE}"
_QUOTED = r"""(?![\s%{*/~\[,.:])(?:[^"'`$\\\n;&|<>()]|(?<!["'])\$(?![({])){3,512}+"""
_RANDOM = rf"(?=[\w+/.~@#!%^*-]{{0,64}}\d)(?!\d+\b|[a-z_]+\d{{0,3}}\.[a-z_]){_BARE}{{7,512}}+{_WHOLE}"
_PASSWORD = r"(?i:password|passwd|passphrase|[_-]pass|_pwd)"
_KEY = r"(?i:secret|token|(?:api|access|secret|private|signing|account|master|encryption)[_-]?key)"
_NAME = f"(?:{_PASSWORD}|{_KEY})"
_NAME_HINTS = ("pass", "_pwd", "secret", "token", "key")
_PLACE = "(?:[里中上内]|保存|生成|备忘录|浏览器|钥匙串)"  # After a name, these say where a secret is kept.
_BREAK = r"(?:\s|\\[nr])*+"

_ISSUED = {
    "sk-": r"(?=[\w-]{0,64}[A-Z0-9])[\w-]{20,}",
    "sk_live_": r"\w{16,}",
    "sk_test_": r"\w{16,}",
    "rk_live_": r"\w{16,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    "glpat-": r"[\w-]{20,}",
    "xox": r"[abeprs]-[\w-]{10,}",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "npm_": r"[A-Za-z0-9]{36}",
    "pypi-": r"AgE[\w-]{30,}",
    "whk_": r"[0-9a-f]{32}",  # Our own webhooks.
    "wakeledger_": r"[0-9a-f]{32}",  # The topics of a phone.
    "eyJ": r"[\w-]{8,}+\.eyJ[\w-]++\.[\w-]*",
}

# Each rule has three parts: lower-case words, one of which must occur for the rule to be tried; a pattern
# for what comes before the secret; and a pattern for the secret.
_RULES = [
    (
        ("private key",),
        rf"-----BEGIN [A-Z0-9 ]{{0,24}}PRIVATE KEY(?: BLOCK)?-----{_BREAK}",
        rf"(?:{_BREAK}(?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info): [\w,-]++"
        rf"|[A-Za-z0-9+/=]++(?={_BREAK}(?:=\S{{4}}{_BREAK})?-----END)))++",
    ),
    *(((start.lower(),), r"(?:(?<![\w-])|(?<=\\n))", start + rest) for start, rest in _ISSUED.items()),
    (("://",), r"://[\w.%+~@-]{0,128}:", r"""(?![${%*\[])[^\s/"'`;|<>()]{1,256}(?=@)"""),
    (("bearer",), r"(?i:bearer) +", r"(?=[\w.~+/-]{0,64}\d|[\w.~+/-]{20})[\w.~+/=-]{6,}"),
    (
        ("authorization",),
        rf"(?i:authorization(?:{_QUOTE})?: ?(?:{_QUOTE})?(?:bearer|basic|token) )",
        r"[\w.~+/=-]{6,}",
    ),
    (("cookie",), r"(?i:cookie): ?[\w.-]{1,64}=", _RANDOM),
    (("curl",), rf"curl\b[^\n|;]{{0,256}}? (?:-u ?|--user[ =])(?:{_QUOTE})?[\w.@-]{{0,64}}:", _LITERAL),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n|;]{{0,256}}? -p(?:{_QUOTE})?", _LITERAL),
    (("sshpass",), rf"sshpass -p ?(?:{_QUOTE})?", _LITERAL),
    (_NAME_HINTS, rf"{_PASSWORD}(?:{_QUOTE})? ?[=:] ?{_QUOTE}", _QUOTED),
    (_NAME_HINTS, rf"{_KEY}(?:{_QUOTE})? ?[=:] ?{_QUOTE}", rf"(?={_BARE}{{8}}){_LITERAL}"),
    (_NAME_HINTS, rf"--[a-z-]{{0,32}}{_NAME}[ =]{_QUOTE}", _QUOTED),
    # In a flag, a query or an environment variable, the value can only be a literal.
    (_NAME_HINTS, rf"(?:--|[?&;])[a-z_-]{{0,32}}{_NAME}=|(?=[A-Z_]{{4}}){_NAME}(?<=[A-Z])=", _LITERAL),
    (_NAME_HINTS, r"--password (?!(?:and|flag|for|option|the)\b)", _LITERAL),
    # Where code or prose could stand too, the value itself must look like a secret.
    (_NAME_HINTS, rf"{_NAME}(?: ?[=:] ?| is )|--[a-z-]{{0,32}}{_NAME} |_access_key ", _RANDOM),
    (
        ("密码", "密钥"),
        r"(?:密码|密钥) ?[是为：:=] ?",
        rf"(?![A-Za-z]++ ?{_PLACE})[A-Za-z0-9][\w@#!%^*+.-]{{5,}}",
    ),
]
_HINTS = {hint for hints, _, _ in _RULES for hint in hints}

# Names that end like a secret's and mean something else: a tokenizer's marks, counts, tickets and stages.
_HARMLESS_NAME = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?i:(?:[be]os|eo[dt]|pad|unk|sep|cls|mask|stop|start|end|special|max|min|num|per)[_-]?token)"
    r"|(?:bus|train|rail|metro|transit|travel|boarding|parking|ski|gym|museum|day|week|month|season|annual"
    r"|first|second|last|single|multi|render|forward|backward|low|high|band)[_-]pass"
    r")\W{1,6}$"
)
_LONGEST_HARMLESS = 16  # A longer value looks issued, whatever its name.
# Values that say where a secret is kept, or that stand in for one.
_HARMLESS_VALUE = re.compile(
    r"(?i:1password|bitwarden|vaultwarden|keepass(?:xc?)?|lastpass|dashlane|keychain"
    r"|your[_-](?:[a-z]+[_-])*(?:key|token|secret|password)(?:[_-]here)?|x{3,})[.!]?"
)


def mask(text: str) -> str:
    lowered = text.lower()
    if present := {hint for hint in _HINTS if hint in lowered}:
        for hints, before, secret in _RULES:
            if not present.isdisjoint(hints):
                text = re.sub(f"({before})({secret})", _masked, text, flags=re.ASCII)
    return text


def _masked(found: re.Match[str]) -> str:
    before, value = found.groups()
    name = found.string[max(0, found.start(2) - 40) : found.start(2)]
    if _HARMLESS_VALUE.fullmatch(value) or (len(value) <= _LONGEST_HARMLESS and _HARMLESS_NAME.search(name)):
        return found[0]
    return before + MASK
