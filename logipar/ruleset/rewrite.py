"""Writes edited rules over the text that they came from, so that each comment stays with its entry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AbstractTable, Item, Table

from logipar.ruleset.document import SECTIONS
from logipar.ruleset.durations import read_duration

# The keys that lead to an entry, such as ("format",), ("tracking",) or ("rules", "exit_alone").
_KeyPath = tuple[str, ...]

_COMMENT_LINES_AT_END = re.compile(r"(^[ \t]*#.*\n)+\Z", re.MULTILINE)
_WEIGHTS_HEADER_START = re.compile(r"^\[(?=weights\])", re.MULTILINE)


class _Entry(NamedTuple):
    path: _KeyPath
    item: Item


@dataclass
class _EntryText:
    """How an entry stood in the source. The defaults suit a new entry."""

    lines_above: str = "\n"
    header_comment: str = ""
    body: str = ""


def rewrite(source: str, tables: dict[str, Any]) -> str:
    """Return `tables` as TOML, with the comments that `source` has on the entries that remain."""
    entries = _entries_to_write(tables)
    texts, last_lines = _read_source(source, entries)
    blocks = [_write_entry(path, value, texts.get(path, _EntryText())) for path, value in entries.items()]
    return ("".join(blocks) + last_lines).strip("\n") + "\n"


def _entries_to_write(tables: dict[str, Any]) -> dict[_KeyPath, Any]:
    entries: dict[_KeyPath, Any] = {("format",): tables["format"]}
    for section in SECTIONS:
        for name, entry in tables.get(section, {}).items():
            entries[section, name] = entry
    if tables["constraints"]:
        entries[("constraints",)] = tables["constraints"]
    if "tracking" in tables:
        entries[("tracking",)] = tables["tracking"]
    return entries


def _read_source(source: str, kept: dict[_KeyPath, Any]) -> tuple[dict[_KeyPath, _EntryText], str]:
    """Return the text of each entry that is kept, and the lines after the last entry."""
    texts: dict[_KeyPath, _EntryText] = {}
    lines_above = ""
    for piece in _entries_and_lines(tomlkit.parse(source.rstrip("\n") + "\n")):
        if isinstance(piece, str):
            lines_above += piece
            continue
        if piece.path not in kept:
            # The comment just above a removed entry goes with it.
            lines_above = _COMMENT_LINES_AT_END.sub("", lines_above).removesuffix("\n")
            continue
        body = piece.item.as_string() if isinstance(piece.item, Table) else ""
        if piece.path in texts and len(piece.path) == 1:
            # With dotted keys, as in `tracking.delay = 0`, each line comes as a table of its own.
            texts[piece.path].body += lines_above + body
        else:
            header_comment = piece.item.trivia.comment_ws + piece.item.trivia.comment
            texts[piece.path] = _EntryText(lines_above, header_comment, body)
        lines_above = ""
    return texts, lines_above


def _entries_and_lines(container: Container, section: _KeyPath = ()) -> Iterator[_Entry | str]:
    """Yield the entries, and the comments and blank lines between them, in the file's order."""
    for key, item in container.body:
        if key is None:
            yield item.as_string()
        elif not section and key.key in SECTIONS and isinstance(item, AbstractTable):
            yield from _entries_and_lines(item.value, (key.key,))
        else:
            lines_below = _pop_trailing_lines(item)
            yield _Entry((*section, key.key), item)
            yield lines_below


def _pop_trailing_lines(item: Item) -> str:
    """Take the comments and blank lines off the end of a table. tomlkit puts those above the next header there."""
    if not isinstance(item, Table):
        return ""
    lines = ""
    body = item.value.body
    while body and body[-1][0] is None:
        _, line = body.pop()
        lines = line.as_string() + lines
    return lines


def _write_entry(path: _KeyPath, value: Any, old: _EntryText) -> str:
    name = ".".join(path)
    if not isinstance(value, dict):
        return f"{old.lines_above}{name} = {value}{old.header_comment}\n"
    # Parsed apart from its entry, a [rules.NAME.weights] header has become [weights].
    body = _WEIGHTS_HEADER_START.sub(f"[{name}.", _updated_body(old.body, value))
    return f"{old.lines_above}[{name}]{old.header_comment}\n{body}"


def _updated_body(body: str, values: dict[str, Any]) -> str:
    """Give a table's text these keys and values. A line whose value is unchanged stays as it was written."""
    table = tomlkit.parse(body)
    for key in table.keys() - values.keys():
        del table[key]
    for key, value in values.items():
        if not _is_written_as(table.get(key), value):
            table[key] = _inline_table(value) if isinstance(value, dict) else value
    return table.as_string()


def _is_written_as(written: Any, value: Any) -> bool:
    is_duration = isinstance(written, str) and isinstance(value, float)
    return bool((read_duration(str(written)) if is_duration else written) == value)


def _inline_table(values: dict[str, float]) -> Item:
    pairs = ", ".join(f"{key} = {value!r}" for key, value in values.items())
    return tomlkit.value(f"{{ {pairs} }}" if pairs else "{}")
