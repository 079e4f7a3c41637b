"""Requests to an API that delete something, although their method is POST."""

import re

from commands.gate.shell.calls import Call
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.trace import Trace, handles
from commands.gate.shell.verbs import request_destroys

_BODY = (
    *("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "--form"),
    *("--post-data", "--body-data", "-body"),
)
_FIELDS = ("-f", "-F", "--field", "--raw-field")
_METHOD = ("-X", "--request", "--method", "-method")
_URL = re.compile(r"(?:\w+://)?(?P<host>[^/\s]*)(?P<path>/[^?#\s]*)")
# An application under development. The ports that are left out are those of search engines and databases.
_DEVELOPMENT = re.compile(
    r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|)(?!:(9200|5984|7700|8108|8983|6333|8086|9090)$)(:.*)?"
)


def check_request(trace: Trace, call: Call) -> None:
    bodies = call.values(*_BODY)
    if call.program in ("http", "https", "xh"):
        bodies += [operand for operand in call.operands if "=" in operand.partition("?")[0]]
    methods = {method.lower() for method in (*call.values(*_METHOD), *call.operands[:1])}
    if not (bodies or methods & {"post", "put", "patch"}):
        return
    urls = [found for name in call.operands + call.values("-uri") if (found := _URL.match(name))]
    paths = [
        url["path"] for url in urls if url.string not in bodies and not _DEVELOPMENT.fullmatch(url["host"])
    ]
    if urls and not paths:
        return
    # A file is opened only if it is a query, since whatever an inspection opens is kept in the log.
    is_query = any("graphql" in path.lower() for path in paths)
    texts = [
        trace.read(call, body[1:]) if body == "@-" or (is_query and body[:1] == "@") else body
        for body in bodies
    ]
    if request_destroys(paths, "\n".join([*texts, *call.values("-H", "--header")])):
        trace.effect(call, "@request-delete")


@handles("grpcurl")
def remote_procedure(trace: Trace, call: Call) -> None:
    match call.operands[-2:]:
        case [host, procedure] if host not in ("list", "describe") and not _DEVELOPMENT.fullmatch(host):
            if request_destroys([procedure], ""):
                trace.effect(call, "@request-delete")


@handles("jq")
def build_body(trace: Trace, call: Call) -> str | None:
    """A query that `jq -n` wraps in JSON is still that query."""
    queries = [arg for arg in call.args if "mutation" in arg] if call.has("-n", "--null-input") else []
    return UNKNOWN.join(["", *queries, ""]) if queries else None


def check_request_in_code(trace: Trace, call: Call, address: str, method: str, source: str) -> None:
    """Check a request that inline code makes. Its body is taken to be somewhere in the `source`."""
    url = _URL.match(address) if "://" in address else None
    if url is None or _DEVELOPMENT.fullmatch(url["host"]):
        return
    trace.spend(len(source))
    if method == "delete" or (method in ("post", "put", "patch") and request_destroys([url["path"]], source)):
        trace.effect(call, "@request-delete")


@handles("gh glab")
def forge_query(trace: Trace, call: Call) -> None:
    if call.operands[:2] == ["api", "graphql"] and request_destroys((), "\n".join(call.values(*_FIELDS))):
        trace.effect(call, "@request-delete")
