"""Finding the programs that would sit at a prompt and run whatever is typed into them next."""

from commands.gate.shell.patterns import CallFacts, pattern

_INTERPRETERS = ("sh", "pwsh", "python", "node", "irb", "su")
_PROMPT_OPTIONS = frozenset(
    ("-", "-i", "-l", "-il", "-li", "-q", "-s", "-u", "--login", "--norc", "--noprofile")
)
_CLIENTS = (
    "psql !-c|--command|-f|--file|-l|--list",
    "mysql|mariadb !-e|--execute",
    "mongosh|mongo !--eval|-f|--file !*.js",
    "sqlite3|duckdb|ssh * $ !-c|-N|-G|-T|-O",
    "redis-cli $ !--scan",
)
_ASKS_FOR_HELP = "--help|--version|-V|-version"


def opens_prompt(facts: CallFacts) -> bool:
    call = facts.call
    if call.stdin is not None or call.scope.guessed:
        return False
    if call.program in _INTERPRETERS:
        return _PROMPT_OPTIONS.issuperset(call.args)
    return any(pattern(each).fits(facts, strict=True) for each in _CLIENTS) and not facts.has(_ASKS_FOR_HELP)
