"""Compares the trace of a script with what bash really does. The scripts call only a harmless probe."""

import subprocess

import pytest

from commands.config.shell import ShellRule
from tests.support.programs import require
from tests.support.shell import look, rules

PROBE = 'exec 9>&1; probe() { echo "probe $*" >&9; }\n'

# Each script calls the probe once. tree-sitter-bash misreads the first ten without reporting an error.
CALLS = [
    "true | true | true\nprobe a 2>&1",
    "a=1 b=2\nprobe $a$b",
    "true\n\\probe a",
    "true <<E\n`probe a`\nE",
    "true <<E\n  $(probe a)\nE",
    "true <<E\n  E\n$(probe a)\nE",
    "probe a 2>/dev/null --force",
    "probe a <<E b\nE",
    "true `true` `probe a`",
    "time { probe a; }",
    "true <<A <<B; probe a\nA\nB",
    "true <<E\nEnd\n$(probe a)",
    "probe a <>/dev/null >/dev/null <<< b",
    "true <<-'E'\n\t$(probe no)\n\tE\nprobe a",
    "true $(case a in a) probe b;; esac)",
    "probe $'a\\x41\\101' \"b\\\"c\\d\" 'e'\\''f' g\\ h#i",
    "probe x{a,b}y {c} '{d,e}'",
    "a='b  c'; probe $a \"$a\" ${a}d",
    'f=a/b.tar.gz; probe "${f%.*}" ${f%%.*} ${f#*/} "${none:-x y}"',
    'a=(b "c d"); a+=(e); probe "${a[@]}"',
    'f() { shift; probe "$@" $1; }; f a b c',
    "a=1; (a=2); a=3 true; true | a=4; probe $a",
    "true $((1 << 2)) $((1 > 0)); probe a # probe b",
    "((true); probe a)",
    "[[ a < b && ( a =~ (a|b) ) ]] && probe a",
    "case b in a) probe no;; b|c) probe yes;; *) probe never;; esac",
    "probe $(printf '%s-%s ' a b c d) \"$(echo 'e)' # )\n)\"",
    "pro\\\nbe a \\\n b",
    "set -- -v go; while [ $# -gt 0 ]; do case $1 in go) probe $1;; esac; shift; done",
]


@pytest.mark.parametrize("script", CALLS)
def test_the_call_is_the_one_that_bash_makes(script, tmp_path):
    ran = subprocess.run(
        [require("bash"), "-c", PROBE + script], cwd=tmp_path, capture_output=True, text=True
    )
    inspection = look(script, rules=(ShellRule("probe", ("probe",), "It was called."),))
    assert [finding.call for finding in inspection.findings] == ran.stdout.splitlines() != []


@pytest.mark.parametrize("broken", ["echo 'a", "ls )", "fi", "ls $(", "ls >", "ls | | ls", "echo (a)"])
def test_a_syntax_error_is_not_harmless_and_hides_nothing_before_it(broken):
    assert rules(f"git reset --hard\n{broken}") == ["git-reset-hard", "unparsable"]


def test_a_syntax_error_in_a_called_file_hides_nothing_after_it():
    assert rules("sh a.sh", {"a.sh": "ls )\ngit reset --hard"}) == ["git-reset-hard"]
