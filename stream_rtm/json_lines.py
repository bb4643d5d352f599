"""Records as JSON objects, written by a compiled loop. Polars takes twice as long."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined
from stream_rtm.events import DAY_US, SECOND_US

NO_MOMENT = -(2**63)
"""NumPy's NaT."""
CHUNK_BYTES = 2**16
"""So much is written at a time, so that it stays in the processor's cache."""
WIDEST_VALUE = 40
DECIMALS = 6
LARGEST = 9e18
"""A number beyond this is written as null, as NaN is."""
_NEWLINE, _QUOTE, _PLUS, _MINUS, _POINT, _ZERO, _COLON, _T = b'\n"+-.0:T'
_NULL, _UTC = tuple(b"null"), tuple(b'+00:00"')
_encode_lines = msgspec.json.Encoder().encode_lines


class Kind(IntEnum):
    """What the eight bytes of a field hold."""

    TEXT = 0
    """A place in the field's list of texts."""
    COUNT = 1
    NUMBER = 2
    """A float, of which `DECIMALS` decimals are written."""
    MOMENT = 3
    """Microseconds since 1970, or `NO_MOMENT`."""


Shape = Mapping[str, "Kind | Shape"]


class Lines(NamedTuple):
    eights: NDArray[np.uint64]
    starts: NDArray[np.int64]
    """Of each line, and of where one more would be."""

    @classmethod
    def of(cls, *texts: bytes) -> Lines:
        letters = np.frombuffer(b"".join([b"\n", *texts, bytes(8)]), np.uint8)
        return cls(_eights(letters), (letters == _NEWLINE).nonzero()[0] + 1)


def record_of(shape: Shape) -> np.dtype:
    kinds = {Kind.TEXT: "i8", Kind.COUNT: "i8", Kind.NUMBER: "f8", Kind.MOMENT: "i8"}
    return np.dtype([(name, kinds[k] if isinstance(k, Kind) else record_of(k)) for name, k in shape.items()])


class Writer:
    """For records of `record_of(shape)`."""

    def __init__(self, shape: Shape) -> None:
        self._fields = list(_leaves(shape))
        self._kinds = np.array([kind for _, kind in self._fields], np.int64)
        blank = msgspec.json.encode(_blank(shape))
        self._between = Lines.of(blank.replace(b":null", b":\n"), b"\n")
        self._most_bytes = len(blank) + WIDEST_VALUE * len(self._fields)

    def objects(self, records: NDArray, texts: Mapping[str, Sequence[str | None]]) -> Iterator[bytes]:
        return chain.from_iterable(self._chunks(records, texts))

    def _chunks(
        self, records: NDArray, texts: Mapping[str, Sequence[str | None]]
    ) -> Iterator[Iterator[bytes]]:
        listed = [texts[name] if kind == Kind.TEXT else () for name, kind in self._fields]
        first_texts = np.fromiter(accumulate(map(len, listed), initial=0), np.int64)
        lines = Lines.of(*map(_encode_lines, filter(None, listed)))
        room = self._most_bytes + len(texts) * int((lines.starts[1:] - lines.starts[:-1]).max(initial=0))
        out = np.empty(room + min(room * len(records), CHUNK_BYTES), np.uint8)
        words = records.view(np.int64).reshape(len(records), len(self._fields))
        numbers, sizes, done = words.view(np.float64), np.empty(len(records), np.int64), 0
        plan = (self._kinds, first_texts, *lines, *self._between, out, _eights(out), room)
        while done < len(words):
            end, size = _write(words, numbers, done, sizes, *plan)
            yield map(io.BytesIO(out[:size].data).read, sizes[done:end].tolist())
            done = end


def _eights(letters: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """The eight letters from each place on, by which text is copied much faster than letter by letter."""
    return np.ndarray(len(letters) - 7, np.uint64, letters.data, strides=(1,))


def _leaves(shape: Shape) -> Iterator[tuple[str, Kind]]:
    for name, kind in shape.items():
        yield from [(name, kind)] if isinstance(kind, Kind) else _leaves(kind)


def _blank(shape: Shape) -> dict[str, object]:
    return {name: None if isinstance(kind, Kind) else _blank(kind) for name, kind in shape.items()}


@compiled
def _write(
    words: NDArray,
    numbers: NDArray,
    row: int,
    sizes: NDArray,
    kinds: NDArray,
    first_texts: NDArray,
    texts: NDArray,
    text_starts: NDArray,
    between: NDArray,
    between_starts: NDArray,
    out: NDArray,
    eights: NDArray,
    room: int,
) -> tuple[int, int]:
    """Write records from `row` on while there is `room` for one more. Return the next row, and the size."""
    at = 0
    while row < len(words) and at + room <= len(out):
        start = at
        for field in range(len(kinds)):
            at = _line(between, between_starts, field, eights, at)
            if kinds[field] == Kind.NUMBER.value:
                at = _number(numbers[row, field], out, at)
            elif kinds[field] == Kind.TEXT.value:
                at = _line(texts, text_starts, first_texts[field] + words[row, field], eights, at)
            elif kinds[field] == Kind.MOMENT.value:
                at = _moment(words[row, field], out, at)
            else:
                at = _digits(words[row, field], 1, out, at)
        at = _line(between, between_starts, len(kinds), eights, at)
        sizes[row], row = at - start, row + 1
    return row, at


@inlined
def _letter(letter: int, out: NDArray, at: int) -> int:
    """Like those below, it writes at `at` and returns where to go on."""
    out[np.uint64(at)] = letter
    return at + 1


@inlined
def _letters(letters: tuple[int, ...], out: NDArray, at: int) -> int:
    for letter in letters:
        at = _letter(letter, out, at)
    return at


@inlined
def _line(lines: NDArray, starts: NDArray, number: int, eights: NDArray, at: int) -> int:
    """It may write up to seven letters too many, which the next value overwrites."""
    start, end = starts[np.uint64(number)], starts[np.uint64(number + 1)] - 1
    for i in range(0, end - start, 8):
        eights[np.uint64(at + i)] = lines[np.uint64(start + i)]
    return at + end - start


@inlined
def _digits(whole: int, least: int, out: NDArray, at: int) -> int:
    """A whole number that is not negative, with zeros before it up to `least` digits."""
    rest, ten, count, limit = np.uint64(whole), np.uint64(10), 1, np.uint64(10)
    while count < least or rest >= limit:
        count, limit = count + 1, limit * ten
    for place in range(at + count - 1, at - 1, -1):
        out[np.uint64(place)], rest = np.uint64(_ZERO) + rest % ten, rest // ten
    return at + count


@inlined
def _two_digits(before: int, whole: int, out: NDArray, at: int) -> int:
    at = _letter(_ZERO + whole // 10, out, _letter(before, out, at))
    return _letter(_ZERO + whole % 10, out, at)


@inlined
def _number(number: float, out: NDArray, at: int) -> int:
    if not abs(number) < LARGEST:
        return _letters(_NULL, out, at)
    if number < 0:
        at, number = _letter(_MINUS, out, at), -number
    whole = int(number)
    scale = 10**DECIMALS if number < 1e9 else 1000  # a float has no more digits than that
    fraction = int((number - whole) * scale + 0.5) * (10**DECIMALS // scale)
    if fraction == 10**DECIMALS:
        whole, fraction = whole + 1, 0
    at = _letter(_POINT, out, _digits(whole, 1, out, at))
    if fraction == 0:
        return _letter(_ZERO, out, at)
    at = _digits(fraction, DECIMALS, out, at)
    while out[np.uint64(at - 1)] == _ZERO:
        at -= 1
    return at


@inlined
def _moment(time_us: int, out: NDArray, at: int) -> int:
    if time_us == NO_MOMENT:
        return _letters(_NULL, out, at)
    day, of_day_us = divmod(time_us, DAY_US)
    second, fraction_us = divmod(of_day_us, SECOND_US)
    at = _date(day, out, _letter(_QUOTE, out, at))
    at = _two_digits(_T, second // 3600, out, at)
    at = _two_digits(_COLON, second // 60 % 60, out, at)
    at = _two_digits(_COLON, second % 60, out, at)
    if fraction_us:
        at = _digits(fraction_us, 6, out, _letter(_POINT, out, at)) - (0 if fraction_us % 1000 else 3)
    return _letters(_UTC, out, at)


@inlined
def _date(day: int, out: NDArray, at: int) -> int:
    """Counted in years that begin in March, so that a leap day comes last. 400 years have 146,097 days."""
    era, of_era = divmod(day + 719_468, 146_097)
    year = (of_era - of_era // 1460 + of_era // 36_524 - of_era // 146_096) // 365
    of_year = of_era - (365 * year + year // 4 - year // 100)
    month = (5 * of_year + 2) // 153
    year += 400 * era + (month >= 10)
    if not 0 <= year <= 9999:
        at = _letter(_MINUS if year < 0 else _PLUS, out, at)
    at = _two_digits(_MINUS, (month + 2) % 12 + 1, out, _digits(abs(year), 4, out, at))
    return _two_digits(_MINUS, of_year - (153 * month + 2) // 5 + 1, out, at)
