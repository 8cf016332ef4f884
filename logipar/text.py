"""Small conversions of text: users' words to identifiers or to safe output, and numbers to words."""

import re
import unicodedata
from collections.abc import Container, Sequence

IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")

# The signs of two characters come first, so that "<=" is not read as "<".
_COMPARISON_WORDS = {"<=": "up_to", ">=": "from", "<": "under", ">": "over"}
_MAX_SLUG_LENGTH = 60
# Each unit of time, with the next smaller one and how many of those it has.
_TIME_UNITS = (("min", "s", 60), ("h", "min", 60), ("d", "h", 24))
_TENTHS_BELOW_SECONDS = 9.95


def identifier(words: str, taken: Container[str] = (), *, prefix: str = "x") -> str:
    """An identifier for `words` that is not `taken`.

    Words that are an identifier already are kept. `prefix` goes in front of those that start with no letter.
    """
    stem = words if IDENTIFIER.fullmatch(words) else _slug(words)
    if not IDENTIFIER.fullmatch(stem):
        stem = f"{prefix}_{stem}".strip("_")
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _slug(words: str) -> str:
    """Reduce the words to lower-case ASCII letters and digits, joined by underscores."""
    text = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    for sign, word in _COMPARISON_WORDS.items():
        text = text.replace(sign, f" {word} ")
    slug = re.sub(r"[^a-z0-9]+", "_", text.lower())
    return slug[:_MAX_SLUG_LENGTH].strip("_")


def printable(text: str) -> str:
    """The text on one line, with an escape in place of each character that a terminal might obey."""
    return "".join(char if char.isprintable() else ascii(char).strip("'") for char in text)


def number_text(value: float) -> str:
    """The shortest spelling that reads back exactly: 80, not 80.0."""
    return repr(float(value)).removesuffix(".0")


def duration_text(seconds: float) -> str:
    """A measured length of time, rounded to at most two units: "2.5 s", "23 s", "4 min 10 s", "3 d 2 h"."""
    if seconds < _TENTHS_BELOW_SECONDS:
        return f"{seconds:.1f} s"
    text = f"{seconds:.0f} s"
    amount = seconds  # in the smaller unit
    for unit, smaller_unit, ratio in _TIME_UNITS:
        whole, rest = divmod(round(amount), ratio)
        if not whole:
            break
        text = f"{whole:,} {unit} {rest} {smaller_unit}" if rest else f"{whole:,} {unit}"
        amount /= ratio
    return text


def counted(count: int, noun: str) -> str:
    """The count with its noun, as in "1 rule" or "1,200 rules"."""
    plural = "" if count == 1 else "s"
    return f"{count:,} {noun}{plural}"


def aligned_lines(rows: Sequence[Sequence[str]], *, left: int) -> list[str]:
    """The lines of a table whose first `left` columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = []
        for column, (text, width) in enumerate(zip(row, widths, strict=True)):
            padded.append(text.ljust(width) if column < left else text.rjust(width))
        lines.append("  ".join(padded).rstrip())
    return lines


def in_words(label: str) -> str:
    """A name or a label, as a heading: `in_bed` is "In bed"."""
    return label[:1].upper() + label[1:].replace("_", " ")
