"""Prints the table of docs/accuracy.md."""

import click

from benchmarks.known.processes import PROCESSES
from benchmarks.known.scoring import score


@click.command()
@click.option("--cases", default=5000, show_default=True)
@click.option("--seed", default=7, show_default=True)
def main(cases: int, seed: int) -> None:
    """Score each process with and without inter-case features. Errors are parts of the median's."""
    click.echo(
        "| process | without inter-case features | stream-rtm | the best possible | the interval covers |"
    )
    click.echo("|---|--:|--:|--:|--:|")
    for name in PROCESSES:
        found, without = (score(name, cases, seed, inter_case=is_on) for is_on in (True, False))
        click.echo(
            f"| {name} | {without.ours:.2f} | {found.ours:.2f} | {found.best:.2f} | {found.coverage:.0%} |"
        )


if __name__ == "__main__":
    main()
