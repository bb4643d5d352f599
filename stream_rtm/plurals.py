"""Counts with their nouns."""


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """`1 case`, `1,200 cases`, `4.5 events`. Give the `plural` where it takes more than an s."""
    number = int(count) if count == int(count) else count
    return f"{number:,} {noun if count == 1 else plural or noun + 's'}"
