import re

import msgspec
import pytest

from commands.config.shell import ShellRule, ShellSettings
from commands.gate.shell import check_rules, inspect, rules_digest
from commands.gate.shell.rulebook import built_in
from tests.support.shell import corpus, look, machine, meets, rules

FILES = {"README.md": "# Shop\n", "app.db": "rows"}
# The ids of dsh-jev-guard, which its users know.
HARD = """
    block-device-write redirect-to-device mkfs rm-root no-preserve-root rm-rf-home-root shred-keys chmod-root
    fork-bomb drop-database truncate-database git-force-push git-history-rewrite kubectl-delete-ns
    wsl-unregister shadow-copy-delete backup-delete cipher-wipe diskpart ps-clear-disk
    ps-remove-item-drive-root
"""
ASKING = """
    git-reset-hard git-clean-fdx git-checkout-discard rm-rf-git-dir find-delete rsync-delete truncate-file
    terraform-destroy kubectl-delete sql-delete-without-where docker-volume-rm docker-prune-all
    remote-code-exec publish-irreversible chown-recursive-root systemd-mask-critical
"""
DEPLOY = ShellRule("deploy", ("shipit deploy --env=prod*",), "This goes live.", unless=("shipit --check",))


@pytest.mark.parametrize("name", ["corpus.jsonl", "variations.jsonl"])
def test_every_labelled_command_gets_its_answer(name):
    wrong = []
    for case in corpus(name):
        inspection = look(case["command"], case.get("files"), case["shell"])
        found = {finding.rule for finding in inspection.findings}
        if not meets(inspection, case["expect"]) or found & {"unparsable", "too-large"}:
            wrong.append((case["command"], case["expect"], found))
    assert wrong == []


@pytest.mark.parametrize("rule", built_in().values(), ids=built_in())
def test_a_rule_agrees_with_its_examples(rule):
    # No single command breaks these rules by its text alone, so tests/commands/gate has their examples.
    assert rule.stops or rule.id in (
        "unreadable-call",
        "unknown-shell-state",
        "open-prompt",
        "unpack-overwrite",
    )
    assert rule.reason and rule.safer
    assert [command for command in rule.stops if rule.id not in rules(command, FILES)] == []
    assert [command for command in rule.passes if rules(command, FILES)] == []


def test_the_rules_of_dsh_jev_guard_keep_their_ids_and_severity():
    assert all(built_in()[name].hard for name in HARD.split())
    assert {(built_in()[name].verdict, built_in()[name].hard) for name in ASKING.split()} == {
        ("escalate", False)
    }


def test_findings_come_strictest_first_and_say_where_they_arose():
    inspection = look("echo a > README.md; git clean -f; sh ship.sh", FILES | {"ship.sh": "sudo git push -f"})
    assert [(f.rule, f.verdict, f.call, f.script) for f in inspection.findings] == [
        ("git-force-push", "block", "git push -f", "/home/ann/shop/ship.sh"),
        ("git-clean-fdx", "escalate", "git clean -f", ""),
        ("overwrite-file", "revise", "echo a", ""),
    ]


def test_a_users_rule_sees_through_wrappers_and_spares_previews():
    assert rules("sudo sh -c './bin/shipit -v deploy --env production'", rules=(DEPLOY,)) == ["deploy"]
    for command in ("--env=staging", "--env=prod --check", "--env=prod --dry-run"):
        assert rules(f"shipit deploy {command}", rules=(DEPLOY,)) == []


def test_a_relaxed_rule_lets_through_only_what_is_named():
    relax = {"kubectl-delete": ("kubectl delete pod|pods",), "git-reset-hard": ("*",)}
    assert rules("kubectl -n dev delete pod web; git reset --hard", relax=relax) == []
    assert rules("kubectl delete pod web; kubectl delete deploy web", relax=relax) == ["kubectl-delete"]


def test_users_name_more_folders_as_rebuildable():
    assert rules("rm -rf gen-api") == ["delete-tree"]
    assert rules("rm -rf gen-api", rebuildable=("gen-*",)) == []


def test_a_hard_rule_holds_even_under_a_policy_that_was_never_checked():
    assert rules("git push -f", relax={"git-force-push": ("*",)}) == ["git-force-push"]


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (ShellSettings(relax={"git-force-push": ("*",)}), "git-force-push is a hard rule"),
        (ShellSettings(relax={"git-rest-hard": ("*",)}), "no shell rule called git-rest-hard"),
        (ShellSettings(relax={"delete-tree": ("@delete <tmp>",)}), "<tmp> is not a kind of place"),
        (
            ShellSettings(rules=(DEPLOY, msgspec.structs.replace(DEPLOY))),
            "already a shell rule called deploy",
        ),
        (ShellSettings(rules=(ShellRule("mine", (" ",), "Why."),)), "is incomplete"),
    ],
)
def test_a_policy_that_could_not_work_is_refused_with_the_cause(policy, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_rules(policy)


def test_the_digest_is_a_sha256():
    assert re.fullmatch("[0-9a-f]{64}", rules_digest())


def test_a_program_that_a_rule_names_is_not_also_checked_as_unlisted():
    assert rules("docker volume rm a", relax={"docker-volume-rm": ("*",)}) == []
    assert rules("rpk topic delete a", relax={"unlisted-delete": ("@unlisted rpk",)}) == []


def test_a_folder_marked_as_generated_may_go_whatever_its_name():
    assert rules("rm -rf env", {"env/pyvenv.cfg": "home = /usr"}) == []
    assert rules("rm -rf env", {"env/prod.yml": "a: 1"}) == ["delete-tree"]


def test_only_the_projects_own_data_folder_is_data():
    def found(command):
        surroundings = machine({"report.txt": "old"}, project="/data/shop")
        return [
            f.rule for f in inspect(command, "bash", "/data/shop", surroundings, ShellSettings()).findings
        ]

    assert found("pytest > report.txt") == []
    assert found("rm data/orders.csv") == ["delete-file"]


@pytest.mark.parametrize("runner", ["./", "python -m ", "uv run ", "pnpm "])
def test_only_explicit_arguments_stop_the_projects_own_program(runner):
    assert rules("todo delete 3") == ["unlisted-delete"]
    assert rules(f"{runner}todo delete 3") == []
    assert rules(f"{runner}todo db reset") == ["unlisted-delete"]
