"""Reading users' text, and writing so that nothing is lost.

Every writer goes through `new_file` or `new_folder`, and every reader calls `protect`. That is how no command can
replace one of its inputs, or write what more people can read than its inputs, without having to list them.
"""

import math
import os
import stat
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from logipar import drafts
from logipar.errors import InputError, at
from logipar.limits import RULES_FILE_BYTES, require_within

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent / "model" / STARTER

_MODEL_FILE_PATTERNS = ("rules.toml", "model.json", "properties.toml", "*.safetensors")
_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH

# A file's device and inode, which are the same under any spelling of its path and through links of either kind.
_Identity = tuple[int, int]


@dataclass
class _CommandFiles:
    inputs: set[str] = field(default_factory=set)
    announced_outputs: dict[_Identity, Path] = field(default_factory=dict)
    private_inputs: set[drafts.Readers] = field(default_factory=set)


_command: _CommandFiles | None = None  # not a ContextVar: a command's threads share it


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Around a command. Outside it, a program may load a file and save it again."""
    global _command
    earlier = _command
    _command = _CommandFiles()
    try:
        yield
    finally:
        _command = earlier


def protect(*paths: str | os.PathLike[str]) -> None:
    """Declare inputs, which the running command may then not replace."""
    if _command is None:
        return
    _command.inputs.update(os.fspath(path) for path in paths)
    _command.private_inputs.update(filter(None, map(drafts.private_readers, paths)))
    if not _command.announced_outputs:
        return
    for path in paths:
        identity = _identity(path)
        if identity and identity in _command.announced_outputs:
            raise _replaces_input(_command.announced_outputs[identity], path)


def protect_model(folder: Path) -> None:
    """All of a model is an input, also where only its rules are read. Users' own files beside it are not."""
    for pattern in _MODEL_FILE_PATTERNS:
        protect(*folder.glob(pattern))


def announce_output(target: Path | None) -> Path | None:
    """Refuse a file that may not be replaced before the work is done: now, or as soon as it proves to be an input."""
    if target is not None:
        require_replaceable(target)
        identity = _identity(os.path.realpath(target))
        if _command and identity:
            _command.announced_outputs[identity] = target
    return target


def require_replaceable(target: Path) -> None:
    _require_not_read_only(target)
    identity = _identity(os.path.realpath(target))
    if _command is None or identity is None:
        return
    for path in list(_command.inputs):
        if _identity(path) == identity:
            raise _replaces_input(target, path)


def _identity(path: str | os.PathLike[str]) -> _Identity | None:
    """None unless it is a plain file. A terminal, for one, may be both input and output."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _replaces_input(target: Path, source: object) -> InputError:
    return InputError(f"{target} would replace the input {source}. Choose another name.")


def _require_not_read_only(target: Path) -> None:
    """A rename would replace it all the same. The mode is looked at too, because root has access to everything."""
    real = Path(os.path.realpath(target))
    if not os.access(real, os.F_OK):
        return
    if not real.stat().st_mode & _ANY_WRITE_PERMISSION or not os.access(real, os.W_OK):
        raise InputError(f"{target} is read-only, and is left as it is. Choose another name, or make it writable.")


def model_path(given: str | os.PathLike[str]) -> Path:
    """The path that a user gave for a model. `starter` is the one that ships, unless a path of that name exists."""
    path = Path(given)
    if path == Path(STARTER) and not os.path.lexists(path):
        return STARTER_FOLDER
    return path


def read_text(path: Path, limit: str = RULES_FILE_BYTES) -> str:
    protect(path)
    try:
        size = math.inf if path.is_char_device() else path.stat().st_size
        with at(path):
            require_within(limit, size, "Is it the right file?")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: it holds a NUL character, as UTF-16 does. Save the file as UTF-8 text.")
    return text


def require_readable(
    path: Path, text: str, limit: str = RULES_FILE_BYTES, mend: str = "Use fewer rules or states."
) -> None:
    """Refuse to write a file that `read_text` would refuse."""
    with at(f"{path} could not be read again"):
        require_within(limit, len(text.encode()), mend)


def own_file(folder: Path, name: str) -> Path:
    """A file of a model's folder. The folder may be a stranger's, so it must not lead anywhere else."""
    path = folder / name
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise InputError(
            f"{path} is a link or no plain file, and a model holds only its own. Copy the file itself there."
        )
    protect(path)
    return path


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def edit_text(path: Path, text: str, *, private: bool = False) -> None:
    """Replace a file that was read in order to be changed. If it is new, `private` keeps it to its owner."""
    _require_not_read_only(path)
    mode = drafts.OWNER_ONLY if private else drafts.USUAL_MODE
    with _writing(path) as target, drafts.file_draft(target, new_mode=mode) as draft:
        draft.write_bytes(text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # renaming would replace a pipe or /dev/stdout
        with _writing(path):
            path.write_bytes(content)
        return
    with new_file(path) as draft:
        draft.write_bytes(content)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield an absolute path to write to, which becomes `path` only if the block succeeds."""
    require_replaceable(path)
    with _writing(path) as target, drafts.file_draft(target) as draft:
        _keep_private(draft)
        yield draft
        require_replaceable(path)  # the block may have read more
        _keep_private(draft)


def _keep_private(draft: Path) -> None:
    for readers in list(_command.private_inputs) if _command else ():
        drafts.restrict(draft, readers)


def require_unused(folder: Path, mend: str = "Choose a new folder, or remove it.") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is left as it is. {mend}")


def require_writable(path: Path, *, replacing: Collection[str] = ()) -> None:
    """Try the place before the work is done. `replacing` is as for `new_folder`."""
    announce_output(path)
    for name in replacing:
        require_replaceable(path / name)
    with _writing(path) as target, drafts.file_draft(target, keep=False):
        pass


@contextmanager
def new_folder(folder: Path, *, replacing: Collection[str] = ()) -> Iterator[Path]:
    """Yield a draft that becomes `folder` only if the block succeeds.

    With `replacing`, the folder may exist: files of those names go, and whatever else it holds is kept.
    """
    if not replacing:
        require_unused(folder)
    _require_not_read_only(folder)
    with _writing(folder) as target, drafts.folder_draft(target) as draft:
        _keep_private(draft)
        yield draft
        for written in filter(Path.is_file, draft.iterdir()):
            drafts.sync(written)
        for written in [draft, *draft.rglob("*")]:
            _keep_private(written)
        if replacing and target.exists():
            _replace_folder(target, draft, replacing)
        else:
            draft.rename(target)


def _replace_folder(target: Path, draft: Path, replacing: Collection[str]) -> None:
    replaced_names = {*replacing, *(entry.name for entry in draft.iterdir())}
    for name in sorted(replaced_names):
        require_replaceable(target / name)
    for written in draft.iterdir():
        drafts.copy_permissions(target / written.name, written)
        _keep_private(written)
    old = target.rename(target.with_name(f"{target.name}.replaced-{uuid.uuid4().hex[:8]}"))
    draft.rename(target)
    for entry in old.iterdir():
        if entry.name in replaced_names:
            entry.unlink()
        else:
            entry.rename(target / entry.name)
    old.rmdir()


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """Yield the place that the path leads to, and turn a failure to write there into an InputError."""
    try:
        yield Path(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Make room, or choose another place.") from None
