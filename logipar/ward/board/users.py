"""The users file: who may sign in to the board, and which programs may read its metrics."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from logipar.errors import InputError, at, suggest
from logipar.files import edit_text, read_text
from logipar.limits import USERS_FILE_BYTES
from logipar.progress import log
from logipar.toml_text import parse_toml_text
from logipar.ward.board.passwords import hash_password, hash_token, random_password, random_token
from logipar.ward.board.roles import ROLES, Role

FORMAT = 2
_FORMAT_WITHOUT_ROLES = 1
MAX_NAME_LENGTH = 60

_HASH_PATTERNS = {
    "users": re.compile(r"\$argon2id\$v=19\$m=\d+,t=\d+,p=\d+\$[A-Za-z0-9+/]{22}\$[A-Za-z0-9+/]{43}"),
    "tokens": re.compile(r"[0-9a-f]{64}"),
}
_NEW_FILE = f"# Written by `logipar ward-user`. It holds hashes, not passwords.\nformat = {_FORMAT_WITHOUT_ROLES}\n"


class Users(NamedTuple):
    password_hashes: dict[str, str]  # by name
    token_hashes: dict[str, str]
    roles: Mapping[str, Role] = {}

    def role_of(self, name: str) -> Role:
        return self.roles.get(name, Role.MANAGE)

    def find(self, typed_name: str) -> str | None:
        """The user's name as the file spells it."""
        return _spelling_in(list(self.password_hashes), typed_name)


class UsersFile:
    """The file as it is now: a change takes effect with the next request."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._read_stamp()
        self._users = load_users(path)
        if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            log.warning("Other accounts can open %s. Close it to them: chmod 600 %s", path, path)

    def current(self) -> Users:
        """Raises InputError for as long as the file is missing or damaged."""
        stamp = self._read_stamp()
        if stamp != self._stamp:
            self._users = load_users(self._path)
            self._stamp = stamp
        return self._users

    def _read_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns


def load_users(path: Path) -> Users:
    if not os.path.lexists(path):
        raise InputError(f"{path}: there is no such users file. Make it with: logipar ward-user {path} NAME")
    text = read_text(path, USERS_FILE_BYTES)
    with at(path):
        return _parse(text)


def set_password(path: Path, name: str, password: str, role: str | None = None) -> None:
    """Add the user, or change their password. The file is made if there is none."""
    _set_entry(path, "users", name, {"hash": hash_password(password)} | ({"role": role} if role else {}))


def set_role(path: Path, name: str, role: str) -> None:
    _set_entry(path, "users", name, {"role": role})


def set_random_password(path: Path, name: str, role: str | None = None) -> str:
    password = random_password()
    set_password(path, name, password, role)
    return password


def set_random_token(path: Path, name: str) -> str:
    token = random_token()
    _set_entry(path, "tokens", name, {"hash": hash_token(token)})
    return token


def remove(path: Path, name: str) -> None:
    """Remove the user or the token of that name."""
    users = load_users(path)
    names = [*users.password_hashes, *users.token_hashes]
    if _spelling_in(names, name) is None:
        raise InputError(f"{path} has nobody called {name!r}. {suggest(name, names)}")
    with _edited(path) as document:
        for table in _HASH_PATTERNS:
            spelling = _spelling_in(list(document.get(table, {})), name)
            if spelling is not None:
                del document[table][spelling]


def name_key(name: str) -> str:
    """Names are the same whatever their case, because a phone capitalises what is typed."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def require_name(name: str) -> None:
    if not name.strip() or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"{name!r} cannot be a name. Use 1 to {MAX_NAME_LENGTH} characters, on one line.")


def _spelling_in(names: list[str], typed_name: str) -> str | None:
    return {name_key(name): name for name in names}.get(name_key(typed_name))


def _parse(text: str) -> Users:
    document = parse_toml_text(text)
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError("it has no line format = 1. Is it a users file, made by `logipar ward-user`?")
    if version > FORMAT:
        raise InputError(f"format {version} is newer than this release reads ({FORMAT}). Upgrade Logi-PAR.")
    for key in document:
        if key not in _HASH_PATTERNS:
            raise InputError(f"a users file has no key {key!r}. Is it the right file?")
    return Users(_parse_hashes(document, "users"), _parse_hashes(document, "tokens"), _parse_roles(document))


def _parse_roles(document: dict[str, Any]) -> dict[str, Role]:
    given = {name: str(entry["role"]) for name, entry in document.get("users", {}).items() if "role" in entry}
    for name, role in given.items():
        if role not in ROLES:
            raise InputError(f"users.{name}.role must be one of {', '.join(ROLES)}.")
    return {name: ROLES[role] for name, role in given.items()}


def _parse_hashes(document: dict[str, Any], table: str) -> dict[str, str]:
    """No message shows a value, because someone may have typed a password there."""
    entries = document.get(table, {})
    if not isinstance(entries, dict):
        raise InputError(f"`{table}` is not a table. Remove it, and add them with `logipar ward-user`.")
    hashes = {}
    seen_keys = set()
    for name, entry in entries.items():
        require_name(name)
        if name_key(name) in seen_keys:
            raise InputError(f"{table}.{name} is there twice, as case does not count. Remove one.")
        seen_keys.add(name_key(name))
        is_entry = isinstance(entry, dict) and set(entry) - ({"role"} if table == "users" else set()) == {"hash"}
        if not is_entry or not _HASH_PATTERNS[table].fullmatch(str(entry["hash"])):
            raise InputError(
                f"{table}.{name} must hold only the `hash` that `logipar ward-user` wrote. "
                "Remove its lines, and add it again with that command."
            )
        hashes[name] = entry["hash"]
    return hashes


def _set_entry(path: Path, table: str, name: str, values: dict[str, str]) -> None:
    require_name(name)
    with _edited(path) as document:
        entries = document.setdefault(table, tomlkit.table(is_super_table=True))
        spelling = _spelling_in(list(entries), name) or name.strip()
        entries[spelling] = {**entries.get(spelling, {}), **values}
        if "role" in values:
            document["format"] = FORMAT
        _parse(tomlkit.dumps(document))


@contextmanager
def _edited(path: Path) -> Iterator[Any]:
    """Yield the file as a TOML document, with its comments, and then replace it in one step."""
    try:
        with _locked_folder(path.resolve().parent):
            text = read_text(path, USERS_FILE_BYTES) if path.exists() else ""
            text = text or _NEW_FILE
            with at(path):
                _parse(text)
            document = tomlkit.parse(text)
            yield document
            edit_text(path, tomlkit.dumps(document), private=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Check the folder.") from None


@contextmanager
def _locked_folder(folder: Path) -> Iterator[None]:
    """Two commands at once must not undo each other's change."""
    import fcntl  # Windows has none, and `--help` must work there

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
