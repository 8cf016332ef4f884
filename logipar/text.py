"""Users' words as identifiers, and as harmless output."""

import re
import unicodedata
from collections.abc import Container

IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")


def identifier(words: str, taken: Container[str] = (), *, prefix: str = "x") -> str:
    """A name for `words` that is not `taken`. Words that are an identifier are their own name."""
    stem = words
    if not IDENTIFIER.fullmatch(stem):
        unaccented = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
        for sign, word in (("<=", "up_to"), (">=", "from"), ("<", "under"), (">", "over")):
            unaccented = unaccented.replace(sign, f" {word} ")
        stem = re.sub(r"[^a-z0-9]+", "_", unaccented.lower())[:60].strip("_")
    if not IDENTIFIER.fullmatch(stem):
        stem = f"{prefix}_{stem}".strip("_")
    name, count = stem, 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    return name


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def number_text(value: float) -> str:
    """The shortest spelling that reads back exactly: 80, not 80.0."""
    return repr(float(value)).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
