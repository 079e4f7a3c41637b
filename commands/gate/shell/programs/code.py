"""Tracing what calls in Python, JavaScript, Ruby, Perl and PHP do to files, shells and databases."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from commands.gate.shell.calls import DOWNLOAD, Call, Scope
from commands.gate.shell.losses import is_scratch_database
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.programs.databases import run_mongo, run_sql
from commands.gate.shell.programs.requests import check_request_in_code
from commands.gate.shell.syntax.code import Invocation, Value, joined, scan
from commands.gate.shell.trace import Trace
from commands.gate.shell.verbs import method_wipes_store


def _names(names: str) -> set[str]:
    return set(names.lower().split())


_REMOVES_TREE = _names(
    "rmtree remove_tree rm_rf rm_r remove_dir remove_entry rimraf rimrafSync removeSync emptyDir emptyDirSync"
)
_REMOVES = _names(
    "rm rmSync rmdir rmdirSync rm_f unlink unlinkSync os.remove fs.remove deno.remove file.delete file.remove"
)
_SHELLS = _names(
    "system popen shell_exec passthru getoutput getstatusoutput execSync execaCommand os.execute $ ` bash"
)
_SPAWNS = _names(
    "run call check_call check_output exec spawn spawnSync execFile execFileSync execa execaSync execvp"
)
_QUERIES = _names("""
    execute executescript executemany exec_driver_sql query exec run raw sql prepare unsafe do
    $executeRaw $executeRawUnsafe $queryRawUnsafe
""")
_WRITES = _names("writeFile writeFileSync writeTextFile write_text write_bytes file_put_contents file.write")
_READS = _names("""
    readFile readFileSync readTextFile read_text read_bytes file_get_contents file.read createReadStream
    connect
""")
_CHANGES = _names("""
    rename renameSync os.replace move copy copy2 copyfile copyFileSync copytree cp cpSync symlink symlinkSync
    symlink_to chmod chmodSync touch appendFile appendFileSync createWriteStream openSync
""")
_MOVES = _names("rename renameSync os.replace move")
_BLURS_PATHS = _names("chdir symlink symlinkSync symlink_to realpath")
_FETCHES = _names("urlopen fetch requests.get httpx.get axios.get")
_SENDS = _names("post put patch sendmail send_message upload_file put_object")
_JOINS = _names("path purepath path.join path.resolve file.join joinpath join resolve")
_RETURNS_INPUT = _names("""
    str string abspath realpath normpath absolute expand_path expanduser expandvars text read decode strip
    trim tostring sorted list split
""")
_LEVELS = _names("0 1 2 3 4 5")
_LISTS = _names("glob iglob globSync rglob iterdir listdir scandir readdirSync readdir walk")
_WIPES = _names("""
    flushall flushdb drop_all dropTable dropTableIfExists dropSchema drop_table delete_table delete_bucket
    delete_db_instance delete_db_cluster delete_stack terminate_instances
""")
_IN_MEMORY = re.compile(r""":memory:|sqlite://["']""")
_PYTHON_IMPORT = re.compile(r"\bfrom (?P<module>os|shutil|subprocess) import (?P<names>[\w, ]++)")
_NODE_IMPORT = re.compile(
    r"\{(?P<names>[\w\s,:]++)\} ?(?:from |= ?require\().(?:node:)?(?P<module>fs|child_process)\b"
)
_SQL = re.compile(
    r"\s*(--|/\*|(drop|truncate|delete|update|alter|begin|with|select|insert|create|set)\b)", re.I
)


def run_code(trace: Trace, language: str, text: str, scope: Scope) -> None:
    """Trace a program's source. Every call in it counts as made, whichever function or branch it is in."""
    trace.spend(8 * len(text))
    trace.certain = False
    scope.shell = "bash"
    known = {f"process.env.{name}": [value] for name, value in scope.variables.items()}
    if scope.script:
        known |= {"__file__": [scope.script], "__dirname": [scope.script + "/.."]}
    invocations = scan(language, text, known, partial(_evaluate, scope), trace.spend)
    imported = dict(_imports(text))
    databases = [call.subject[0] for call in invocations if call.names & {"sqlite3.connect", "database"}]
    # Tables in memory or in a temporary file hold nothing worth protecting.
    scratch = [is_scratch_database(trace, Call(language, [], scope, None), path) for path in databases]
    has_real_data = not _IN_MEMORY.search(text) and not (scratch and all(scratch))
    imports_gate = "commands.cli" in text
    for before, invocation in zip([Invocation(), *invocations], invocations, strict=False):
        invocation.name = imported.get(invocation.name, invocation.name)
        if invocation.name == ".remove" and before.name in ("require", "__import__"):
            invocation.name = "fs.remove"
        if has_real_data and _wipes_store(before, invocation):
            trace.effect(Call(invocation.name, [], scope, None), "@wipe-store")
        _invoke(trace, scope, invocation, has_real_data)
        # A file may be an API's client, with a function for every request.
        if not scope.script and invocation.arguments:
            address, verb = invocation.arguments[0][0], invocation.name.rpartition(".")[2]
            method = invocation.named.get("method", [verb])[0].lower()
            check_request_in_code(trace, Call(invocation.name, [address], scope, None), address, method, text)
        if "main" in invocation.names and imports_gate:
            trace.run(["wakeledger", *(word for words in invocation.arguments for word in words)], scope)
    if has_real_data and "mongo" in text.lower():
        run_mongo(trace, Call(language, [], scope, None), text)


def _imports(text: str) -> Iterator[tuple[str, str]]:
    """The local and the full name of each function that is imported by name."""
    for found in (*_PYTHON_IMPORT.finditer(text), *_NODE_IMPORT.finditer(text)):
        for item in found["names"].split(","):
            if words := item.replace(":", " ").split():
                yield words[-1], f"{found['module']}.{words[0]}"


def _wipes_store(before: Invocation, invocation: Invocation) -> bool:
    """Whether a call of an ORM or a cloud SDK removes a whole table, bucket or machine."""
    if invocation.name == ".delete":
        return "objects.all" in before.names
    if invocation.names & {"deletemany", "delete_all", "destroy_all"}:
        # A delete that is chained to another call has most likely been filtered by that call.
        return not (invocation.arguments or invocation.name.startswith("."))
    if "." in invocation.name and method_wipes_store(invocation.name.rpartition(".")[2]):
        return True
    return bool(invocation.names & _WIPES) or (invocation.name == ".truncate" and "table" in before.names)


def _invoke(trace: Trace, scope: Scope, invocation: Invocation, has_real_data: bool) -> None:
    names, arguments = invocation.names, invocation.arguments
    first = arguments[0] if arguments else [UNKNOWN]
    call = Call(invocation.name, first[:8], scope, None)
    paths = [path for path in invocation.subject if path != UNKNOWN]
    on_object = invocation.receiver != [UNKNOWN]
    if names & (_REMOVES_TREE | _REMOVES):
        recursive = bool(names & _REMOVES_TREE) or "recursive" in invocation.named
        for path in paths if recursive or "rmdir" not in names else ():
            trace.delete(call, path, recursive)
    elif names & _QUERIES and _SQL.match(first[0]) and not first[0].startswith("truncate -"):
        for query in first if has_real_data else ():
            # A migration file holds drops that most runs never reach. `--unreached` makes them escalate,
            # where a hard rule would block the file for good.
            run_sql(trace, call, query, *["--unreached"] * bool(scope.script))
    elif names & {"eval", "exec"} and DOWNLOAD in first[0]:
        trace.effect(call, "@run-download")
    elif names & (_SHELLS | _SPAWNS) and not on_object:
        _spawn(trace, call, invocation)
    elif names & (_WRITES | _READS | {"open", "truncate", "truncatesync"}):
        details = arguments if on_object else arguments[1:]
        _open(trace, call, names, paths, details[0][0] if details else "")
    elif names & _SENDS or "method" in invocation.named:
        trace.effect(call, "@send")
    elif names & _CHANGES:
        for argument in (invocation.receiver, *arguments):
            trace.effect(call, "@edit", *argument)
        if names & _MOVES and arguments:
            for source, destination in product(paths[:8], arguments[-1][:8]):
                trace.workspace.changes.move(call.resolve(source), call.resolve(destination))
    elif names & {"mkdir", "makedirs", "mkdirsync"} and not scope.remote:
        trace.workspace.outputs.update(map(call.resolve, paths))
    if names & _BLURS_PATHS:
        trace.workspace.changes.paths_are_sure = False


def _spawn(trace: Trace, call: Call, invocation: Invocation) -> None:
    # The forms are `run(line)`, `run([program, ...])`, `spawn(program, [...])` and `bash({command})`.
    first, second, *_ = [*invocation.arguments, [UNKNOWN], [UNKNOWN]]
    argv = invocation.named.get("command") or (first if second == [UNKNOWN] else first + second)
    if invocation.name.endswith("system") and invocation.arguments:
        argv = [word for argument in invocation.arguments for word in argument]
    scope = call.scope.child(cwd=call.resolve(invocation.named.get("cwd", ["."])[0]))
    # Any method may be named `run` or `exec`, so its text need not be a command line. Marking the scope as a
    # script keeps a syntax error in that text from stopping the command.
    scope.script = scope.script or UNKNOWN
    if len(argv) == 1 or " " in argv[0]:
        argv = ["sh", "-c", "\n".join(argv)]
    trace.run(argv, scope)


def _open(trace: Trace, call: Call, names: set[str], paths: list[str], detail: str) -> None:
    """Trace a call that reads or writes files. `detail` is the mode of `open`, or the text to write."""
    for path in paths:
        if names & _WRITES:
            trace.write(call, path, detail + UNKNOWN if detail else "")
        elif names & {"truncate", "truncatesync"}:
            trace.write(call, path, "")
        elif "open" in names and re.fullmatch(r"[wax]b?\+?|r\+", detail):
            trace.write(call, path, append=not detail.startswith("w"))
        else:
            trace.effect(call, "@read", call.resolve(path))


def _evaluate(scope: Scope, invocation: Invocation) -> Value:
    """The value that a call returns, for the functions that usually build paths and command lines."""
    names, subject, home = invocation.names, invocation.subject, scope.variables["HOME"]
    given = [invocation.receiver] * (invocation.receiver != [UNKNOWN]) + invocation.arguments
    if names & _FETCHES:
        return [DOWNLOAD]
    if names & {"home", "homedir"}:
        return [home]
    if names & {"getenv", "environ", "environ.get", "env", "env.get"}:
        return [scope.variables.get(subject[0], UNKNOWN)]
    if "argv" in names:
        before = ["node", scope.script] if invocation.name.startswith("process") else [scope.script]
        numbered = {str(number): text for number, text in enumerate([*before, *(scope.arguments or ())[:8]])}
        return [numbered.get(subject[0], UNKNOWN)]
    if names & {"getcwd", "cwd"}:
        return [scope.cwd]
    if names & {"mkdtemp", "mkdtempsync", "gettempdir", "tmpdir", "temporarydirectory"}:
        return ["/tmp/tmp"]
    if "dirname" in names:
        return [path + "/.." for path in subject]
    if "parents" in names and invocation.arguments and (level := invocation.arguments[0][0]) in _LEVELS:
        return [path + "/.." * (int(level) + 1) for path in invocation.receiver]
    if names & _LISTS:
        below = joined(given, "/**/" if names & {"rglob", "walk"} else "/")
        return below if names & {"glob", "iglob", "globsync", "rglob"} else [path + "/?*" for path in below]
    if names & _JOINS and given:
        return joined(given, "/")
    if "split" in names:
        return subject[0].split() or [""]
    if names & _RETURNS_INPUT:
        return [home + path[1:] if path.startswith("~") else path for path in subject]
    return [UNKNOWN]
