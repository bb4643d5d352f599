"""`stream-rtm datasets list|fetch`."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_rtm.cli.options import json_option, option
from stream_rtm.cli.paths import LocalPath
from stream_rtm.cli.printing import Rows, aligned, print_result

if TYPE_CHECKING:
    from stream_rtm.logs.datasets import Dataset

cache_option = option(
    "--cache-dir",
    type=LocalPath(file_okay=False),
    help="Where the logs are kept.  [default: the user's cache folder]",
)


@click.group("datasets")
def command() -> None:
    """List and download public event logs."""


@command.command("list")
@cache_option
@json_option
def list_datasets(cache_dir: Path | None, as_json: bool) -> None:
    """Show the public logs, their sizes and their licences."""
    from stream_rtm.logs import datasets

    known = datasets.catalogue()
    rows: Rows = [("name", f"{'cases':>7}", f"{'events':>9}", "format", "licence", "notes")]
    for dataset in known:
        sizes = f"{dataset.cases:7,}", f"{dataset.events:9,}"
        rows.append((dataset.name, *sizes, dataset.suffix[1:], dataset.licence, _notes(dataset, cache_dir)))
    terms = "All are for non-commercial use with citation. `datasets fetch NAME` shows the citation."
    text = f"{aligned(rows, indent='')}\n\n{terms}"
    print_result([_described(dataset, cache_dir) for dataset in known], text, as_json)


@command.command()
@click.argument("name")
@click.option("--url", help="Download from here instead, such as a mirror. The checksum still applies.")
@cache_option
@json_option
def fetch(name: str, url: str | None, cache_dir: Path | None, as_json: bool) -> None:
    """Download the log NAME unless it is cached, check it, and print its path.

    Its citation and licence go to stderr, so that the output can be passed to another command.
    """
    from stream_rtm.logs import datasets

    dataset = datasets.find(name)
    dataset = replace(dataset, url=url or dataset.url)
    click.echo(f"Cite: {dataset.citation}\nLicence: {dataset.licence} (non-commercial use)", err=True)
    path = datasets.fetch(dataset, cache_dir)
    checksum = (
        f"MD5 {dataset.md5}, as published" if dataset.md5 else "none is known, so the file is unverified"
    )
    click.echo(f"Checksum: {checksum}", err=True)
    print_result(_described(dataset, cache_dir) | {"verified": bool(dataset.md5)}, str(path), as_json)


def _notes(dataset: Dataset, cache: Path | None) -> str:
    notes = {
        "cached": dataset.path(cache).exists(),
        "no address": not dataset.url,
        "no checksum": not dataset.md5,
    }
    return ", ".join(note for note, holds in notes.items() if holds)


def _described(dataset: Dataset, cache: Path | None) -> dict[str, Any]:
    path = dataset.path(cache)
    return asdict(dataset) | {"citation": dataset.citation, "path": str(path), "cached": path.exists()}
