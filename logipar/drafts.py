"""A draft takes the place of a file or a folder only when it is whole.

It has its target's permissions before anything is written to it. On Linux, a file's draft has no name, so no kill can
leave it behind. Any other draft is removed on a signal to stop, or else by the next write to the same folder.
"""

import os
import re
import shutil
import signal
import stat
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

USUAL_MODE = 0o666  # less the umask
OWNER_ONLY = 0o600

_NAME = re.compile(r"\.draft-[0-9a-f]{32}")
_OPEN_FILES = Path("/proc/self/fd")
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_KILLED_STATUS = 128  # plus the signal's number, as shells report it


class Readers(NamedTuple):
    """Who may read a private file, beside its owner."""

    group: int | None


def private_readers(path: str | os.PathLike[str]) -> Readers | None:
    """None if anyone may read it, or if it is no plain file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_mode & stat.S_IROTH:
        return None
    return Readers(status.st_gid if status.st_mode & stat.S_IRGRP else None)


def restrict(draft: Path, readers: Readers) -> None:
    """Take every right from those who are not among the readers."""
    status = draft.stat()
    kept_rights = stat.S_IRWXU | stat.S_ISGID
    if status.st_gid == readers.group:
        kept_rights |= stat.S_IRWXG
    with suppress(PermissionError):  # FAT and some network shares have no modes
        draft.chmod(status.st_mode & kept_rights)


@contextmanager
def file_draft(target: Path, *, keep: bool = True, new_mode: int = USUAL_MODE) -> Iterator[Path]:
    """Yield a path to write to. With `keep`, it becomes `target` if the block succeeds."""
    _prepare(target.parent)
    mode = OWNER_ONLY if target.exists() else new_mode
    with ExitStack() as stack:
        unnamed = _open_unnamed(target.parent, mode)
        if unnamed is None:
            draft = stack.enter_context(_named_draft(target, mode=mode))
        else:
            stack.callback(os.close, unnamed)
            draft = _OPEN_FILES / str(unnamed)
        copy_permissions(target, draft)
        yield draft
        if not keep:
            return
        sync(draft)
        if unnamed is not None:
            # A link cannot replace a file, so the draft needs a name for an instant.
            named = _new_name(target)
            stack.callback(named.unlink, missing_ok=True)
            os.link(draft, named, src_dir_fd=unnamed)  # only with a descriptor does Python follow the link in /proc
            draft = named
        draft.replace(target)


@contextmanager
def folder_draft(target: Path) -> Iterator[Path]:
    """Yield an empty folder beside `target`. It is removed afterwards, unless the block has renamed it."""
    _prepare(target.parent)
    mode = stat.S_IRWXU if target.exists() else 0o777
    with _named_draft(target, mode=mode, is_folder=True) as draft:
        copy_permissions(target, draft)
        yield draft


def copy_permissions(original: Path, draft: Path) -> None:
    """Give the draft the owner, group, mode and access list of `original`, if there is one."""
    if not original.exists():
        return
    status = original.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)  # only root may
    with suppress(PermissionError):  # FAT and some network shares have no modes
        if draft.stat().st_gid == status.st_gid:
            shutil.copystat(original, draft)
            os.utime(draft)
        else:
            draft.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)  # those rights were another group's


def sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _open_unnamed(folder: Path, mode: int) -> int | None:
    """None where the system or the disk has no such files."""
    if not hasattr(os, "O_TMPFILE") or not _OPEN_FILES.is_dir():
        return None
    try:
        descriptor = os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    except OSError:
        return None
    _lock(descriptor, wait=True)
    return descriptor


@contextmanager
def _named_draft(target: Path, *, mode: int, is_folder: bool = False) -> Iterator[Path]:
    """It is locked for as long as it is in use, which tells it from one that a killed process left."""
    with _unwinding_on_signals(), ExitStack() as stack:
        while True:
            draft = _new_name(target)
            stack.callback(_remove, draft)
            if is_folder:
                draft.mkdir(mode)
            else:
                draft.touch(mode)
            stack.enter_context(_locked(draft, wait=True))
            if draft.exists():  # or another process took it for abandoned, just before the lock
                break
        yield draft


def _new_name(target: Path) -> Path:
    return target.with_name(f".draft-{uuid.uuid4().hex}")


def _prepare(folder: Path) -> None:
    """Make the folder, and remove the drafts that killed processes left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.glob(".draft-*"):
        if _NAME.fullmatch(path.name):
            with suppress(OSError), _locked(path, wait=False) as is_abandoned:
                if is_abandoned:
                    _remove(path)


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[bool]:
    """Yield whether the lock was got."""
    with ExitStack() as stack:
        is_locked = False
        if os.name == "posix":
            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                stack.callback(os.close, descriptor)
                is_locked = _lock(descriptor, wait=wait)
        yield is_locked


def _lock(descriptor: int, *, wait: bool) -> bool:
    import fcntl  # Windows has none

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    elif draft.exists():
        draft.unlink()


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process at once raises SystemExit instead, so that drafts are removed."""

    def stop(number: int, frame: object) -> None:
        raise SystemExit(_KILLED_STATUS + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, stop)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
