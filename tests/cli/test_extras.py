"""A command whose extra is missing says how to install it. `scripts/check_install` follows that advice."""

import shlex
import sys
from importlib import metadata

import pytest

from stream_rtm.cli import extras


@pytest.fixture
def lacking(monkeypatch):
    """An install in which each extra has a package that is there and one that is not."""
    listed = ["click>=8", "for-another-system; sys_platform == 'none' and extra == 'report'"]
    for extra in ("agents", "grid", "report"):
        listed += [f"pytest; extra == '{extra}'", f"absent-{extra}>=1; extra == '{extra}'"]
    monkeypatch.setattr(metadata, "requires", lambda name: listed)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("report claims.jsonl --out report.html", "report"),
        ("belief graph claims.jsonl", "report"),
        ("evaluate claims.jsonl --grid", "grid"),
        ("agent --process claims --kafka unused --redis unused", "agents"),
    ],
)
@pytest.mark.parametrize("has_pip", [True, False])
def test_a_missing_extra_is_named_with_its_command(
    run, lacking, tmp_path, monkeypatch, command, extra, has_pip
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(extras, "find_spec", lambda name: has_pip)
    (tmp_path / "claims.jsonl").touch()  # it would be refused if it were read first
    result = run(*command.split())
    assert result.exit_code == 1
    assert f"[{extra}]" in result.stderr
    python = sys.executable
    installer = [python, "-m", "pip", "install"] if has_pip else ["uv", "pip", "install", "-p", python]
    assert shlex.split(result.stderr.splitlines()[-1]) == [*installer, "pytest", f"absent-{extra}>=1"]
