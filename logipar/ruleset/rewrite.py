"""Writing changed rules over the text they came from, so that each comment stays with its entry."""

import re
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AbstractTable, Item, Table

from logipar.ruleset.document import SECTIONS

_Place = tuple[str, ...]
_COMMENT_AT_END = re.compile(r"(^[ \t]*#.*\n)+\Z", re.MULTILINE)


def rewrite(source: str, tables: dict[str, Any]) -> str:
    wanted: dict[_Place, Any] = {("format",): tables["format"]}
    wanted |= {(section, name): entry for section in SECTIONS for name, entry in tables[section].items()}
    wanted |= {(key,): tables[key] for key in ("constraints", "tracking") if tables.get(key)}
    found: dict[_Place, tuple[str, Item]] = {}
    lead = ""
    for piece in _pieces(tomlkit.parse(source.rstrip("\n") + "\n")):
        if isinstance(piece, str):
            lead += piece
        elif piece[0] in wanted:
            found[piece[0]], lead = (lead, piece[1]), ""
        else:
            lead = _COMMENT_AT_END.sub("", lead).removesuffix("\n")  # it described an entry that is gone
    blocks = [_block(place, value, *found.get(place, ("\n", None))) for place, value in wanted.items()]
    return ("".join(blocks) + lead).strip("\n") + "\n"


def _pieces(container: Container, section: _Place = ()) -> Iterator[str | tuple[_Place, Item]]:
    """The entries, and the comments and blank lines between them, in the file's order."""
    for key, item in container.body:
        if key is None:
            yield item.as_string()
        elif not section and key.key in SECTIONS and isinstance(item, AbstractTable):
            yield from _pieces(item.value, (key.key,))
        else:
            # tomlkit files the comments above a header under the table before it.
            below = []
            while isinstance(item, Table) and item.value.body and item.value.body[-1][0] is None:
                below.append(item.value.body.pop()[1].as_string())
            yield (*section, key.key), item
            yield from reversed(below)


def _block(place: _Place, value: Any, lead: str, old: Item | None) -> str:
    remark = f"{old.trivia.comment_ws}{old.trivia.comment}" if old is not None else ""
    if not isinstance(value, dict):
        return f"{lead}{place[0]} = {value}{remark}\n"
    table = tomlkit.parse(old.as_string() if isinstance(old, Table) else "")
    for key in table.keys() - value.keys():
        del table[key]
    for key, item in value.items():
        if table.get(key) != item:
            table[key] = _inline(item) if isinstance(item, dict) else item
    text = re.sub(r"^\[(?=weights\])", f"[{'.'.join(place)}.", table.as_string(), flags=re.MULTILINE)
    return f"{lead}[{'.'.join(place)}]{remark}\n{text}"


def _inline(values: dict[str, float]) -> Item:
    pairs = ", ".join(f"{key} = {value!r}" for key, value in values.items())
    return tomlkit.value(f"{{ {pairs} }}" if pairs else "{}")
