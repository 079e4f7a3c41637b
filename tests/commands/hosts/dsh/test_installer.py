import json
import os

import pytest


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def bridge_config(profile):
    patch = json.loads((profile / "node_modules/dsh-wakeledger/cordis.patch.yml").read_text())
    return patch[0]["insert"][0]["config"]


def test_install_can_be_repeated_and_undone_and_keeps_other_plugins(ledger, profile):
    before = files(profile)

    ledger.run("dsh", "install")
    installed = files(profile)
    ledger.run("dsh", "install")

    assert files(profile) == installed
    bundles = json.loads((profile / "package.json").read_text())["dsh"]["profile"]["bundles"]
    assert bundles == ["their-plugin", "dsh-wakeledger"]
    assert bridge_config(profile)["home"] == str(ledger.home)

    ledger.run("dsh", "uninstall")

    assert files(profile) == before
    assert "Nothing changed" in ledger.run("dsh", "uninstall")


def test_a_first_install_needs_nothing_on_the_path_and_makes_the_web_profile(ledger):
    ledger.env["PATH"] = ""

    printed = ledger.run("dsh", "install")

    assert "DSH is version 0.2.1" in printed
    assert bridge_config(ledger.root / "dsh/profiles/web")["autostart"]


def test_a_later_install_keeps_the_choices_of_an_earlier_one(ledger, profile):
    ledger.run("dsh", "install", "--companion", "--no-autostart")
    chosen = files(profile)

    ledger.run("dsh", "install")

    assert files(profile) == chosen
    assert (bridge_config(profile)["companion"], bridge_config(profile)["autostart"]) == (True, False)


def test_install_repairs_a_bridge_whose_settings_are_damaged(ledger, profile):
    ledger.run("dsh", "install")
    installed = files(profile)
    (profile / "node_modules/dsh-wakeledger/cordis.patch.yml").write_text("")

    ledger.run("dsh", "install")

    assert files(profile) == installed


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_of_dshs_stays_private(ledger, profile):
    (profile / "package.json").chmod(0o600)
    ledger.run("dsh", "install")
    assert (profile / "package.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_an_untested_version_of_dsh_is_reported_as_untested(ledger, profile, tmp_path):
    (tmp_path / "dsh-bin").mkdir()
    (tmp_path / "dsh-bin/dsh").write_text("#!/bin/sh\necho 0.3.0\n")
    (tmp_path / "dsh-bin/dsh").chmod(0o755)
    ledger.env["PATH"] = str(tmp_path / "dsh-bin")

    assert "0.3.0, which is untested" in ledger.run("dsh", "install")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_install_refuses_a_dsh_that_would_not_start_with_the_bridge(ledger, profile, tmp_path):
    (tmp_path / "dsh").joinpath("dsh").write_text("#!/bin/sh\necho 0.1.5-rc.1\n")
    (tmp_path / "dsh/dsh").chmod(0o755)
    ledger.env["PATH"] = str(tmp_path / "dsh")
    before = files(profile)

    assert "0.1.5-rc.1 is too old" in ledger.run("dsh", "install", exits=2)
    assert files(profile) == before


def test_a_manifest_saved_on_windows_is_read(ledger, profile):
    manifest = profile / "package.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))

    ledger.run("dsh", "install")

    assert "dsh-wakeledger" in json.loads(manifest.read_text())["dependencies"]


@pytest.mark.parametrize(
    ("manifest", "cause"), [('{"dsh": ', "line 1"), ("[]", "JSON object"), ("{}", "dsh.profile.bundles")]
)
def test_a_damaged_manifest_is_named_and_left_alone(ledger, profile, manifest, cause):
    (profile / "package.json").write_text(manifest)
    before = files(profile)

    error = ledger.run("dsh", "install", exits=2)

    assert str(profile / "package.json") in error
    assert cause in error
    assert files(profile) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--profile", "wbe"], "There is no profile"),
        (["--profile", "../web"], "not a profile name"),
        (["--profile", "sdk", "--companion"], "needs the web or the desktop profile"),
    ],
)
def test_an_unsuitable_profile_is_refused(ledger, options, cause):
    assert cause in ledger.run("dsh", "install", *options, exits=2)
    assert not list(ledger.root.rglob("dsh-wakeledger"))


def test_doctor_notices_a_bridge_from_another_release(ledger, profile):
    ledger.run("dsh", "install")
    (profile / "node_modules/dsh-wakeledger/gate.js").write_text("// An older one\n")

    assert "from another release" in ledger.run("doctor", exits=3)


@pytest.mark.parametrize("dropping", [["uninstall"], ["install", "--no-companion"]])
def test_taking_the_companion_out_warns_that_its_sessions_will_not_open(ledger, profile, dropping):
    ledger.run("dsh", "install", "--companion")

    assert "cannot open the companion's sessions" in ledger.run("dsh", *dropping)
    assert "companion" not in ledger.run("dsh", "uninstall").replace(str(ledger.root), "")
