"""Who is signed in. The file holds only hashes, and lets the screens stay signed in through a restart."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from logipar.drafts import OWNER_ONLY, file_draft
from logipar.progress import log
from logipar.ward.board.passwords import hash_token, random_token
from logipar.ward.board.roles import Role
from logipar.ward.board.users import Users

WALL_SECONDS = 365 * 24 * 3600  # browsers keep no cookie much longer

_MAX_SESSIONS_OF_A_USER = 100


class Session(NamedTuple):
    name: str
    password_digest: str  # of the password's hash at sign-in
    began: float


class _Stored(BaseModel):
    format: Literal[1] = 1
    sessions: dict[str, Session] = {}  # by the token's hash, oldest first


class Sessions:
    """Only the server's own thread uses it."""

    def __init__(self, seconds: float, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._seconds = seconds
        self._path = path
        self._clock = clock
        try:
            self._by_token_hash = _Stored.model_validate_json(path.read_bytes()).sessions
        except (OSError, ValueError):  # everyone signs in again
            self._by_token_hash = {}

    def begin(self, name: str, users: Users) -> str:
        """The new session's token."""
        self._by_token_hash = {key: each for key, each in self._by_token_hash.items() if self._holds(each, users)}
        own_keys = [key for key, session in self._by_token_hash.items() if session.name == name]
        if len(own_keys) >= _MAX_SESSIONS_OF_A_USER:
            del self._by_token_hash[own_keys[0]]
        token = random_token()
        self._by_token_hash[hash_token(token)] = Session(name, hash_token(users.password_hashes[name]), self._clock())
        self._save()
        return token

    def find(self, token: str, users: Users) -> Session | None:
        """None once it has expired, its user is removed, or their password is changed."""
        session = self._by_token_hash.get(hash_token(token))
        if session is None or self._holds(session, users):
            return session
        self.end(token)
        return None

    def length_for(self, name: str, users: Users) -> float:
        """By the role of now, so a wall's sign-in that is given more rights does not keep them for a year."""
        return WALL_SECONDS if users.role_of(name) == Role.WALL else self._seconds

    def seconds_left(self, session: Session, users: Users) -> float:
        return session.began + self.length_for(session.name, users) - self._clock()

    def end(self, token: str) -> None:
        if self._by_token_hash.pop(hash_token(token), None):
            self._save()

    def _holds(self, session: Session, users: Users) -> bool:
        is_current = hash_token(users.password_hashes.get(session.name, "")) == session.password_digest
        return is_current and self.seconds_left(session, users) > 0

    def _save(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with file_draft(self._path, new_mode=OWNER_ONLY) as draft:
                draft.write_text(_Stored(sessions=self._by_token_hash).model_dump_json(), encoding="utf-8")
        except OSError as error:
            log.warning("%s cannot be written (%s), so a restart signs the screens out.", self._path, error.strerror)
            with suppress(OSError):  # or a restart would bring back a session that has ended
                self._path.unlink()
