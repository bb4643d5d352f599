"""`scripts/run` asks for the packages that its command needs, as a stand-in for the installer shows."""

import shutil
import subprocess

import pytest


@pytest.mark.parametrize(
    ("arguments", "packages"),
    [
        ("", "run"),
        ("report log.csv --out agent", "run"),
        ("agent --process claims", "all"),
        ("evaluate log.csv --grid", "all"),
    ],
)
def test_the_heavy_extras_wait_for_a_command_that_needs_them(pytestconfig, tmp_path, arguments, packages):
    scripts = shutil.copytree(pytestconfig.rootpath / "scripts", tmp_path / "scripts")
    (scripts / "environment.sh").write_text('need() { echo "$1"; exit; }')
    assert subprocess.check_output([scripts / "run", *arguments.split()], text=True).strip() == packages
