"""Programs whose output can be predicted. A later command may use that output as a path or as code."""

import base64
import posixpath
import re
import zlib

from commands.gate.shell.calls import DOWNLOAD, ITEM, Call
from commands.gate.shell.losses import landing
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.programs.requests import check_request
from commands.gate.shell.syntax.bash_words import unescape
from commands.gate.shell.trace import Trace, handles

_PLACEHOLDER = re.compile(r"%[-\d.]{0,8}[sbdq]")
_VARYING_TIME = re.compile(rf"%\d*N|ff|[*?{UNKNOWN}]")
_LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")


@handles(": true false test [ clear-host write-host")
def nothing(trace: Trace, call: Call) -> str:
    return ""


@handles("echo echo.")
def echo(trace: Trace, call: Call) -> str:
    options = call.args[0] if call.args and re.fullmatch("-[neE]+", call.args[0]) else ""
    text = " ".join(call.args[bool(options) :])
    return (unescape(text) if "e" in options else text) + ("" if "n" in options else "\n")


@handles("printf")
def printf(trace: Trace, call: Call) -> str:
    if call.args[:1] == ["-v"]:
        call.scope.variables.update(dict.fromkeys(call.args[1:2], UNKNOWN))
        return ""
    form, *values = call.args[call.args[:1] == ["--"] :] or [""]
    form, remaining = unescape(form), iter(values)
    rounds = max(1, -(-len(values) // (len(_PLACEHOLDER.findall(form)) or len(values) + 1)))
    trace.spend(rounds * len(form))
    return _PLACEHOLDER.sub(lambda _: next(remaining, ""), form * rounds).replace("\0", "\n")


@handles("write-output @expression foreach-object if try")
def write_output(trace: Trace, call: Call) -> str:
    return "\n".join(call.args) + "\n"


@handles("cat get-content type")
def cat(trace: Trace, call: Call) -> str:
    names = call.values("-path", "-literalpath") + call.operands
    return "".join(trace.read(call, name, opens=False) for name in names or "-")


@handles("grep rg sort uniq head tail tr select-object sort-object out-string envsubst")
def filter_lines(trace: Trace, call: Call) -> str | None:
    if call.program in ("grep", "rg") and call.has("-l", "-L", "--files", "--files-with-matches"):
        return "".join(f"{folder}/**/?*\n" for folder in call.operands[1:] or ["."])
    if call.program == "sort":
        for name in call.values("-o", "--output"):
            trace.write(call, name, append=name in call.operands)
    # A filter prints some of its input. Assuming all of it is enough to stop a command, though not to prove
    # one harmless.
    return call.stdin and call.stdin.rstrip("\n") + "\n"


@handles("where-object")
def where(trace: Trace, call: Call) -> str | None:
    """Narrow a listing to one name, if the filter is a single `-eq` or `-like` test."""
    names = call.values("-eq", "-like")
    if call.stdin and len(names) == len(call.options) == 1 and len(names[0]) < 100:
        return call.stdin.replace("?*", names[0])
    return call.stdin


@handles("base64")
def decode(trace: Trace, call: Call) -> str | None:
    if not (call.stdin and call.has("-d", "-D", "--decode")):
        return None
    try:
        return base64.b64decode(call.stdin).decode(errors="replace")
    except ValueError:
        return None


@handles("pwd get-location")
def working_directory(trace: Trace, call: Call) -> str:
    return call.cwd


@handles("date get-date")
def date(trace: Trace, call: Call) -> str | None:
    """Unless it is a file's time or has fractions of a second, each round of a loop gets the same text."""
    form = " ".join(call.args)
    if _VARYING_TIME.search(form) or call.has("-r", "--reference", "-d", "--date", "-date", "-f", "--file"):
        return None
    return f"{UNKNOWN}\ufdd5{zlib.crc32(form.encode(errors='replace'))}\ufdd5"


@handles("realpath readlink")
def follow_links(trace: Trace, call: Call) -> str:
    return "\n".join(landing(trace, call, name) for name in call.operands)


@handles("which pgrep pidof command get-command resolve-path get-item")
def locate(trace: Trace, call: Call) -> str:
    """These programs print a path or a process id. The name that they were asked about stands in for it."""
    return "\n".join(call.values("-path", "-literalpath") + call.operands)


@handles("dirname split-path")
def parent(trace: Trace, call: Call) -> str | None:
    names = call.values("-path") + call.operands
    if not names or names[0].endswith(UNKNOWN) or call.has("-leaf"):
        return None
    return posixpath.dirname(call.resolve(names[0]))


@handles("join-path [io.path]::combine")
def join_path(trace: Trace, call: Call) -> str:
    return "/".join(call.values("-path") + call.operands + call.values("-childpath")).replace(ITEM, "/")


@handles("mktemp new-temporaryfile [io.path]::gettemppath [io.path]::gettempfilename")
def temporary(trace: Trace, call: Call) -> str:
    path = f"/tmp/tmp.{len(trace.calls)}"
    if call.has("-d", "--directory"):
        trace.workspace.changes.folders.add(path)
    return path


@handles("curl wget fetch http https xh invoke-webrequest invoke-restmethod .downloadstring")
def download(trace: Trace, call: Call) -> str:
    check_request(trace, call)
    urls = call.operands + call.values("-uri")
    text = UNKNOWN if urls and all(map(_LOOPBACK.match, urls)) else DOWNLOAD
    is_wget = call.program == "wget"
    names = call.values("-O", "--output-document") if is_wget else call.values("-o", "--output", "-outfile")
    if not names and (is_wget or call.has("-O", "--remote-name")):
        names = [url.partition("?")[0].rpartition("/")[2] or "index.html" for url in urls if "/" in url]
    for name in names:
        if name != "-":
            trace.write(call, name, text)
    return text


@handles("[scriptblock]::create")
def script_block(trace: Trace, call: Call) -> str:
    return "\n".join(call.args)
