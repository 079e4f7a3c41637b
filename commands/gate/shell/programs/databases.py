"""Database clients: finding the statements that they are given, as arguments, in files or on their input."""

import re

from commands.gate.shell.calls import Call
from commands.gate.shell.losses import is_scratch_database
from commands.gate.shell.syntax.sql import clauses, statements
from commands.gate.shell.trace import Trace, handles
from commands.gate.shell.verbs import asks_to_delete

# For each client: the options whose value is SQL, and the options that name a file of SQL.
_CLIENTS = {
    "psql": ("-c --command", "-f --file"),
    "mysql": ("-e --execute", ""),
    "sqlite3": ("-c -s -cmd", "-init"),
    "sqlite-utils": ("", ""),
    "sqlcmd": ("-Q -q", "-i"),
    "invoke-sqlcmd": ("-query", "-inputfile"),
    "clickhouse": ("-q --query", "--queries-file"),
    "cockroach": ("-e --execute", "-f --file"),
    "cqlsh": ("-e --execute", "-f --file"),
    "snowsql": ("-q --query", "-f --filename"),
    "usql": ("-c --command", "-f --file"),
    "trino": ("--execute", "-f --file"),
    "hive": ("-e -q", "-f"),
    "influx": ("-execute", ""),
    "wrangler": ("--command", "--file"),
    "cypher-shell": ("", "-f --file"),
    "heroku": ("-c --command", "-f --file"),
    "prisma": ("", "--file"),
    "supabase": ("", "-f --file"),
    "db2": ("", "-f"),
    "dolt": ("-q --query", "--file"),
    "snow": ("-q --query", "-f --filename"),
    "sqlplus": ("", ""),
    "bq": ("", ""),
    "turso": ("", ""),
}
_TEMPORARY = ("create temp table", "create temporary table")
_ONE_TABLE = {"table", "if", "exists"}
_INCLUDE = re.compile(r"""(?:\\ir?|\\include|\\\.|\.read|source)\s+['"]?([^'";]+)""")
_SHELL_ESCAPE = re.compile(r"(?:\\!|\.shell|\.system)(.*)")
_MONGO_TEXT = re.compile(r"""//[^\n]*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""")
_MONGO_WIPE = re.compile(
    r"\.(?:drop_?(?:database|collection)\(|drop\(\s*\)|(?:delete_?many|remove|update_?many)\(\s*(?:\{\s*\}|\)))",
    re.IGNORECASE,
)


@handles(" ".join(_CLIENTS))
def sql_client(trace: Trace, call: Call) -> None:
    inline, files = (call.values(*options.split()) for options in _CLIENTS[call.program])
    if call.program in ("sqlite3", "sqlite-utils"):
        named = [name for name in call.operands if call.program == "sqlite3" or "." in name]
        database = named[0] if named else ":memory:"
        if database == ":memory:" or is_scratch_database(trace, call, database):
            return
    if call.program in (
        "sqlite3",
        "sqlite-utils",
        "bq",
        "supabase",
        "turso",
        "invoke-sqlcmd",
        "cypher-shell",
        "db2",
    ):
        inline += [operand for operand in call.operands if " " in operand]
    files += [operand[1:] for operand in call.operands if operand.startswith("@")]
    run_sql(
        trace,
        call,
        ";\n".join([*map(trace.opened, inline), *(trace.read(call, name) for name in [*files, "-"])]),
    )


@handles("aws")
def aws(trace: Trace, call: Call) -> None:
    for text in call.values("--query-string", "--sql"):
        run_sql(trace, call, text)
    if any(map(asks_to_delete, call.values("--change-batch"))):
        trace.effect(call, "@request-delete")


def run_sql(trace: Trace, call: Call, text: str, *options: str) -> None:
    trace.spend(4 * len(text))
    script = [words for words in statements(text, mysql=call.program == "mysql") if words]
    verbs = [words[0] for words in script]
    rolled_back = verbs[:1] in (["begin"], ["start"]) and verbs[-1] == "rollback" and "commit" not in verbs
    scratch = {words[3] for words in script if len(words) > 3 and " ".join(words[:3]) in _TEMPORARY}
    for words in script:
        if words[0] in ("drop", "truncate") and words[-1] in scratch and _ONE_TABLE.issuperset(words[1:-1]):
            continue
        if found := _INCLUDE.match(words[0]):
            with trace.inside(found[1]) as fresh:
                run_sql(trace, call, trace.read(call, found[1].strip()) if fresh else "")
        elif words[0].startswith(".restore"):
            trace.effect(call, "@wipe-store")
        elif found := _SHELL_ESCAPE.match(words[0]):
            trace.run(["sh", "-c", found[1]], call.scope)
        for clause in clauses(words):
            # A delete or update that is rolled back is ignored. A schema change still counts, because not
            # every database can roll one back.
            if not (rolled_back and clause.words[0] in ("delete", "update")):
                trace.effect(call, "@sql", *clause.words, *["--where"] * clause.narrowed, *options)


@handles("mongosh")
def mongo_client(trace: Trace, call: Call) -> None:
    files = call.values("-f", "--file") + [name for name in call.operands if name.endswith(".js")]
    for text in [*call.values("--eval"), *(trace.read(call, name) for name in [*files, "-"])]:
        run_mongo(trace, call, text)


def run_mongo(trace: Trace, call: Call, text: str) -> None:
    if _MONGO_WIPE.search(_MONGO_TEXT.sub("_", text)):
        trace.effect(call, "@wipe-store")


@handles("redis-cli")
def redis_client(trace: Trace, call: Call) -> str | None:
    if call.has("--scan") or "keys" in map(str.lower, call.operands[:1]):
        return "".join(call.values("--pattern") or call.operands[1:2]) or "*"
    for line in trace.read(call, "-").splitlines():
        trace.effect(call, "redis-cli", *line.split())
    return None
