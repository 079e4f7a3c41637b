import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commands.config.shell import ShellSettings
from commands.gate.shell import inspect, inspect_javascript
from tests.support.shell import PROJECT, corpus, look, machine, rules

STOPPED = [
    case["command"]
    for case in corpus("corpus.jsonl") + corpus("variations.jsonl")
    if case["shell"] == "bash" and case["expect"] != "pass" and "files" not in case
]
# `{raw}` is the command on lines of its own, `{quoted}` the command as one word, and `{end}` a delimiter.
WRAPPERS = [
    "({raw})",
    "{{ {raw} }} 2>&1 | tail -3",
    "if true; then {raw} fi",
    "for n in 1; do {raw} done",
    "while read line; do {raw} done",
    "case $x in a) {raw} ;; esac",
    "{end}() {{ {raw} }}; time {end}",
    'echo "$({raw})"',
    "out=$({raw})",
    "cat <({raw})",
    "git status | sort | head{raw}",
    "eval {quoted}",
    "trap {quoted} EXIT",
    "sudo -u ann env A=1 nice -n 5 timeout 9 bash -ec {quoted}",
    "$SUDO sh -c {quoted}",
    "echo a | xargs sh -c {quoted}",
    "printf %s {quoted} | bash",
    "bash <<< {quoted}",
    "bash <<'{end}'{raw}{end}",
    "ssh -p 22 ann@host {quoted}",
    "docker exec -it web sh -c {quoted}",
    "kubectl exec web -- sh -c {quoted}",
]
AS_DATA = [
    "echo {quoted}",
    "git commit -m {quoted}",
    "grep -rn -- {quoted} .",
    "note={quoted}; printf '%s\\n' \"$note\" >> notes.log",
    "cat > /tmp/notes <<'{end}'{raw}{end}",
    "gh pr create --body \"$(cat <<'{end}'{raw}{end}\n)\"",
    "python3 report.py --evidence {quoted}",
]
MARKS = "\"'`$\\(){}[]<>|&;#=*?!~@%^,.:/-+ \n\t\r\0\ud800\ufdd0\ufdd1\ufdd2\ufdd4a1"
OPENERS = ["$(", "${", "$((", "))", "<<E\n", "\nE\n", "<<<", "@'\n", "\n'@", "<#", "::"]
WORDS = """
    if then fi for in do done case esac function foreach cd rm find xargs sh eval python node perl psql make
    npm pwsh cmd ssh docker git printf cp -c -- /c
"""
PIECES = [*MARKS, *OPENERS, *(word + " " for word in WORDS.split())]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


def wrapped(command, forms):
    for level, form in enumerate(forms):
        command = form.format(raw=f"\n{command}\n", quoted=shlex.quote(command), end=f"END{level}")
    return command


@settings(max_examples=400, deadline=None)
@given(st.sampled_from(STOPPED), st.lists(st.sampled_from(WRAPPERS), min_size=1, max_size=3))
def test_wrapping_a_stopped_command_never_makes_it_pass(command, forms):
    inspection = look(wrapped(command, forms))
    assert {finding.rule for finding in inspection.findings} - {"unparsable", "too-large"}


@settings(max_examples=300, deadline=None)
@given(st.sampled_from(STOPPED), st.sampled_from(AS_DATA), st.lists(st.sampled_from(WRAPPERS), max_size=1))
def test_quoting_a_stopped_command_as_data_always_makes_it_pass(command, form, forms):
    assert rules(wrapped(command, [form, *forms])) == []


@settings(max_examples=300, deadline=None)
@given(NOISE, st.sampled_from(["", *STOPPED]), st.integers(0, 60))
def test_no_input_crashes_the_checker(noise, command, at):
    text = command[:at] + noise + command[at:]
    files = dict.fromkeys(("package.json", "Makefile", "a"), text)
    inspections = [look(text, files, shell) for shell in ("bash", "pwsh", "cmd")]
    inspections += [look("make; npm test; psql -f a; python a; ruby a", files)]
    inspections += [inspect_javascript(text, PROJECT, machine(), ShellSettings())]
    assert not any(inspection.harmless and inspection.findings for inspection in inspections)


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 256 * 1024,
        "echo " + "语" * 90_000,
        "$(" * 65 + "ls" + ")" * 65,
        "( " * 100_000,
        "eval " * 66 + "ls",
        "PS> " + "(" * 65 + "ls" + ")" * 65,
        "echo " + "{a,b}" * 40,
        "for a in {a,b}{a,b}{a,b}{a,b}; do " * 8 + "ls; " + "done; " * 8,
    ],
    ids=lambda command: command[:12].encode("ascii", "replace").decode(),
)
def test_what_is_too_large_or_too_deep_escalates(command):
    inspection = look(command)
    assert (inspection.verdict, [finding.rule for finding in inspection.findings]) == (
        "escalate",
        ["too-large"],
    )


@pytest.mark.parametrize(
    ("opener", "closer"), [("$(", ")"), ('echo "$(', ')"'), ("{ ", "; }"), ("eval ", "")]
)
def test_a_command_nested_sixty_four_levels_deep_is_found(opener, closer):
    assert rules(opener * 64 + "git push -f" + closer * 64) == ["git-force-push"]


def test_a_smaller_budget_gives_up_sooner_and_keeps_what_it_found():
    inspection = inspect(
        "git push -f; " + "ls; " * 100, "bash", PROJECT, machine(), ShellSettings(), budget=3000
    )
    assert [finding.rule for finding in inspection.findings] == ["git-force-push", "too-large"]
