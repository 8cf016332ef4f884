"""The largest inputs that are accepted, far above real use. A refusal is better than running out of memory."""

from logipar.errors import InputError

RULES_FILE_BYTES = "bytes in a rules or properties file"
MANIFEST_BYTES = "bytes in a model.json"
ZONES_FILE_BYTES = "bytes in a zones file"
WARD_FILE_BYTES = "bytes in a ward file"
USERS_FILE_BYTES = "bytes in a users file"
ANNOTATIONS_BYTES = "bytes in a file to import"
KEY_PARTS = "parts in a dotted key"
TOML_TABLES = "tables and lists in a TOML file"
WORLDS_FACTS = "facts in the rules of a problog-worlds export"
WORLDS_BRANCHES = "branches in the diagram of a problog-worlds export"

LIMITS = {
    "states": 200,
    "facts": 10_000,
    "rules": 5_000,
    "alarms": 200,
    "literals in a rule": 32,
    "literals in `any` or `all`": 200,
    "levels of facts made from other facts": 16,
    "pairs of facts tied by constraints, a column or a window": 500_000,
    WORLDS_FACTS: 200,
    WORLDS_BRANCHES: 10_000,
    "views": 32,
    "columns": 5_000,
    "cells": 100_000_000,
    "moments": 20_000_000,
    "moments sampled from segments": 2_000_000,  # a few bytes can ask for any number of these
    "bytes in a table": 500_000_000,
    RULES_FILE_BYTES: 10_000_000,
    MANIFEST_BYTES: 500_000_000,  # it lists every subject's name, so it grows with the table
    ZONES_FILE_BYTES: 1_000_000,
    WARD_FILE_BYTES: 1_000_000,
    "rooms": 500,
    USERS_FILE_BYTES: 1_000_000,
    ANNOTATIONS_BYTES: 200_000_000,
    KEY_PARTS: 16,
    TOML_TABLES: 200_000,
    "zones": 200,
    "points in a zone": 200,
    "pixels in a picture": 64_000_000,
    "pixels along a side of the network's input": 2_048,
}


def require_within(what: str, count: float, mend: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"there are {count:,.0f} {what}, and the limit is {LIMITS[what]:,}. {mend}")
