"""What staff have changed of a resident's policy at the board. It is kept with the room's log.

The ward file may be read-only, and is its owner's. An edit to an alarm there takes the place of the board's changes.
"""

import json
from pathlib import Path
from typing import Any

from logipar.errors import InputError, at
from logipar.files import edit_text, read_text
from logipar.limits import WARD_FILE_BYTES
from logipar.ruleset.policy import Policy
from logipar.schema import Schema
from logipar.toml_text import require_format

FILE_NAME = "policy.json"

_FORMAT = 1


class _Change(Schema):
    settings: dict[str, Any]
    in_ward_file: str  # what that said of the alarm at the time


class _Stored(Schema):
    format: int
    alarms: dict[str, _Change]


class BoardPolicy:
    def __init__(self, folder: Path, in_ward_file: Policy) -> None:
        self.path = folder / FILE_NAME
        self._in_ward_file = in_ward_file
        stored = self._read() if self.path.is_file() else {}
        self.changes = {name: each.settings for name, each in stored.items() if each.in_ward_file == self._text(name)}
        self._has_outdated = len(self.changes) < len(stored)

    @property
    def in_force(self) -> Policy:
        return _merged(self._in_ward_file, self.changes)

    def with_change(self, change: Policy) -> Policy:
        return _merged(self.in_force, change)

    def keep(self, change: Policy) -> None:
        changes = _merged(self.changes, change)
        alarms = {name: {"settings": each, "in_ward_file": self._text(name)} for name, each in changes.items()}
        edit_text(self.path, json.dumps({"format": _FORMAT, "alarms": alarms}, indent=2) + "\n", private=True)
        self.changes = changes
        self._has_outdated = False

    def forget_outdated(self) -> None:
        """Or they would come back if the ward file's edit were undone."""
        if self._has_outdated:
            self.keep({})

    def _text(self, alarm: str) -> str:
        return json.dumps(self._in_ward_file.get(alarm, {}), sort_keys=True, default=str)

    def _read(self) -> dict[str, _Change]:
        text = read_text(self.path, WARD_FILE_BYTES)
        with at(self.path):
            try:
                document = json.loads(text)
                require_format(document.get("format"), _FORMAT)
                return _Stored.checked(document).alarms
            except (json.JSONDecodeError, AttributeError):
                raise InputError("it is damaged. Remove it, and set the policy at the board again.") from None


def _merged(policy: Policy, change: Policy) -> dict[str, dict[str, Any]]:
    return {name: {**policy.get(name, {}), **change.get(name, {})} for name in {**policy, **change}}
