"""Seeded ways to spoil a reader's samples, and the check on what it then does."""

import gzip
import json
import re
from collections.abc import Callable
from typing import NamedTuple

FRAGMENTS = [
    *"{}[]()<>\"'`*_$\\|/,;:.=#+-!?%& \t\r\n0189abehxKNOQ",
    *"…–−×♘²٣ſİKß\xa0\u200b\u2028\ufeff\x00\x1b\x1a",
    *(
        "e4",
        "e2e4",
        "Nf3",
        "O-O",
        "b8=Q",
        "e.p.",
        "--",
        "1. ",
        "1...",
        "-1.",
        "1-0",
        " or ",
        "not ",
    ),
    *("FINAL ANSWER: ", "\\boxed{", "\\text{", "</think>", "```", '{"', '\\"', "\\ud800", "none"),
    *("8/8/8/8/8/8/8/8", "9" * 5000, "[" * 3000, '[Event "', "NaN", "1e999"),
]
ODD_VALUES = [
    *(None, True, -1, 0, 10**30, 1.5, float("nan"), float("inf")),
    *("", " ", "nan", "-5", "\x1b[2J", "\ud800", "x" * 5000, [], {}, [[]], [{}], [None], {"a": []}),
]
LONGEST_MESSAGE = 15_000
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Reader(NamedTuple):
    read: Callable
    """Takes text, or the path of a file."""
    samples: list[str]
    errors: tuple[type[Exception], ...] = ()
    takes_file: bool = False

    def check(self, given, folder):
        """Return whether it took the input. Any error but its own, short and printable, escapes."""
        if self.takes_file:
            content, given = given, folder / "input"
            given.write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            self.read(given)
        except self.errors as error:
            message = str(error)
            assert len(message) <= LONGEST_MESSAGE, f"a long message: {message[:100]}"
            assert not _UNSAFE.search(message), f"an unsafe message: {message[:200]!a}"
            return False
        return True

    def spoiled(self, rng):
        text = rng.choice(self.samples)
        if rng.random() < 0.5:
            text = _with_odd_value(text, rng)
        for _ in range(rng.choice((0, 1, 1, 2, 4))):
            text = _edited(text, rng.choice(self.samples), rng)
        return _saved_badly(text, rng) if self.takes_file and rng.random() < 0.1 else text


class Run(NamedTuple):
    """A text with one part repeated, which is what makes a careless pattern slow."""

    head: str
    unit: str
    tail: str = ""

    @classmethod
    def within(cls, text, rng):
        at = rng.randrange(len(text))
        short = [fragment for fragment in FRAGMENTS if len(fragment) < 20]
        units = [
            text[at : at + rng.randint(1, 12)],
            "".join(rng.choices(short, k=rng.choice((1, 1, 2)))),
        ]
        unit = text if rng.random() < 0.05 else rng.choice(units)
        return cls(text[:at], unit, rng.choice((text[at:], text[at:], "", "\x7f")))

    def text(self, size):
        repeats = (size - len(self.head) - len(self.tail)) // len(self.unit)
        return self.head + self.unit * repeats + self.tail

    def __str__(self):
        return f"{self.head[-30:]!r} + {self.unit[:30]!r} * n + {self.tail[:20]!r}"


def _edited(text, other, rng):
    start, source = rng.randint(0, len(text)), rng.randrange(len(other))
    stop = start + rng.choice((0, 0, 1, 1, 3, 10, len(text)))
    new = rng.choice(["", rng.choice(FRAGMENTS), other[source : source + rng.randint(1, 30)]])
    return text[:start] + new + text[stop:]


def _with_odd_value(text, rng):
    """Edits seldom leave JSON valid, so this changes one value of one line that is."""
    lines = text.split("\n")
    index = rng.randrange(len(lines))
    try:
        lines[index] = json.dumps(_replaced(json.loads(lines[index]), rng))
    except ValueError:
        return _edited(text, text, rng)
    return "\n".join(lines)


def _replaced(value, rng):
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = _replaced(value[key], rng)
    return value


def _saved_badly(text, rng):
    content = text.encode(rng.choice(("utf-8", "utf-16", "utf-16-le", "cp1252")), "replace")
    content = bytearray(gzip.compress(content, mtime=0) if rng.random() < 0.5 else content)
    if content and rng.random() < 0.5:
        content[rng.randrange(len(content))] = rng.randrange(256)
    return bytes(content[: rng.choice((None, None, len(content) // 2))])
