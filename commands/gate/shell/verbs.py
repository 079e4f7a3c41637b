"""The catch-all for calls that no rule describes: finding a destructive verb in the names that they use.

Names are split at `-`, `_`, `:`, `/` and changes of case, so `drop-table`, `env:unset` and `volumeDelete` all
show their verbs.
"""

import re
from collections.abc import Iterable

from commands.gate.shell.calls import Call


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DESTROYS = _words("delete destroy drop wipe erase purge truncate")
# These verbs have many harmless uses, so they count only beside a name for something that holds data.
_MAY_DESTROY = _words("rm rmr del remove reset unset clear clean flush prune terminate empty")
_STORES = _words("""
    db dbs database databases table tables collection collections index indexes indices topic topics bucket
    buckets volume volumes snapshot snapshots backup backups cluster clusters namespace namespaces
""")
_HOLDS_DATA = _STORES | _words("""
    schema schemas stream streams queue queues consumer consumers disk disks instance instances server servers
    vm vms machine machines stack stacks deployment deployments project projects site sites repo repos
    repository user users account accounts secret secrets env key keys credential credentials domain domains
    dns zone zones record records data eventdata objects documents storage gateway addons
    certificate certificates kv blob blobs file files message messages history
""")
# What follows one of these is the name of something to look at or to make, as in `run delete-old-rows`.
_HARMLESS = _words("""
    help man list ls get show describe view read search find query status log logs explain check lint test
    create add new init install generate gen make run exec build start open edit cache config plugin plugins
    alias completion g revision migration enable checkout switch clone browse rule docs
""")
_NAME = re.compile(r"[A-Za-z][A-Za-z\d_:-]{0,60}")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
# A verb and its object with nothing between them, as in `dropdatabase`.
_FUSED = re.compile(f"({'|'.join(sorted(_DESTROYS | _MAY_DESTROY))})({'|'.join(sorted(_HOLDS_DATA))}|all)")
_MUTATION = re.compile(r"\bmutation\b[^{]{0,300}\{")
# A field with arguments or a selection, or else the first one.
_FIELD = re.compile(r"\b\w++(?=\s*+[({])|^\s*+\w++")
_DELETE_ACTION = re.compile(r"""["']action["']\s*:\s*["']delete["']""", re.IGNORECASE)
# Where an API that has one address is told what to do: in a header, a form or a JSON-RPC body.
_OPERATION = re.compile(
    r"""(?:["'](?:method|action|operation)["']\s*+:\s*+["']|\baction=|(?:method-override|amz-target): *+)"""
    r"([\w./-]{1,100})",
    re.IGNORECASE,
)
# Options that take no value, so that the next word is a subcommand.
_SWITCH = re.compile(r"-[vqyf]+|--(verbose|quiet|debug|yes|force|json|no-[\w-]+)")
_SUBCOMMANDS = 3


def split_name(name: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(name)]
    return [part for word in words for part in _unfused(word)]


def _unfused(word: str) -> tuple[str, ...]:
    fused = _FUSED.fullmatch(word)
    return fused.groups() if fused else (word,)


def has_destructive_verb(call: Call, is_local: bool) -> bool:
    """Whether a call's subcommands say that it destroys something.

    A program that `is_local` to the project is usually run to try it out, so it must name a data store too.
    """
    words = [] if call.program in _HARMLESS else _subcommand_words(call)
    if is_local:
        return _names_both(words, _DESTROYS, _STORES)
    switches = [option[2:] for option in call.options if option[2:] in _DESTROYS]
    # Some programs, such as `keytool`, spell a subcommand as their first option.
    words += [first[1:] for first in call.args[:1] if first[:1] == "-" and first[1:] in _DESTROYS]
    return (
        bool(_DESTROYS.intersection(words))
        or _names_both(words, _MAY_DESTROY, _HOLDS_DATA)
        or (bool(switches) and _names_both(switches + split_name(call.program), _DESTROYS, _HOLDS_DATA))
    )


def _subcommand_words(call: Call) -> list[str]:
    words: list[str] = []
    left = _SUBCOMMANDS
    for name, position, may_be_value in zip(call.operands, call.positions, call.may_be_value, strict=True):
        is_name = _NAME.fullmatch(name)
        parts = split_name(name) if is_name else []
        is_harmless = _HARMLESS.intersection(parts[:1] + parts[-1:]) and _DESTROYS.isdisjoint(parts[:1])
        if may_be_value:
            words += parts if _SWITCH.fullmatch(call.args[position - 1]) and not is_harmless else []
        elif left and is_name and not is_harmless:
            words += parts
            left -= 1
        else:
            break
    return words


def method_wipes_store(name: str) -> bool:
    """Whether a client library's method, such as `deleteBucket`, removes or empties a whole store."""
    words = split_name(name)
    # A SQL index can be built again, and migrations drop them all the time.
    return (
        len(words) == 2
        and words != ["drop", "index"]
        and (_names_both(words, _DESTROYS, _STORES) or words == ["clear", "objects"])
    )


def request_destroys(paths: Iterable[str], body: str) -> bool:
    """Whether a request that posts to one of these URL paths asks for a deletion."""
    names = [segment for path in paths for segment in path.rstrip("/").split("/")[-2:]]
    names += _OPERATION.findall(body)
    query = re.sub(r"\\[nrt]", " ", body)  # In JSON, a line break is spelled with a letter.
    if mutation := _MUTATION.search(query):
        names += _FIELD.findall(query[mutation.end() :])
    return asks_to_delete(body) or any(_is_destructive(split_name(name)) for name in names)


def asks_to_delete(body: str) -> bool:
    return bool(_DELETE_ACTION.search(body))


def _is_destructive(words: list[str]) -> bool:
    return bool(_DESTROYS.intersection(words)) or _names_both(words, _MAY_DESTROY, _HOLDS_DATA)


def _names_both(words: list[str], verbs: frozenset[str], nouns: frozenset[str]) -> bool:
    return not (verbs.isdisjoint(words) or nouns.isdisjoint(words))
