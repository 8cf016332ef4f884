import io
import shutil
import stat
from pathlib import Path

import pytest

from logipar.errors import InputError
from logipar.ward.board.passwords import hash_token, password_matches
from logipar.ward.board.roles import Role
from logipar.ward.board.users import load_users
from tests.conftest import ROOT

STORED = ROOT / "tests/fixtures/users-1/users.toml"
STORED_TOKEN = "-Tsc5UZM4qE2-HWzuJ1gAbso11HxCNAJ2Vl-uy3p-G4"


def test_a_stored_users_file_still_lets_its_users_in():
    users = load_users(STORED)
    assert password_matches("correct horse battery", users.password_hashes[users.find(" night NURSE")])
    assert not password_matches("Correct horse battery", users.password_hashes["Night nurse"])
    decomposed = "Gru\u0308ße aus Ko\u0308ln"
    assert password_matches(decomposed, users.password_hashes[users.find("Zoe\u0308")])
    assert users.token_hashes == {"prometheus": hash_token(STORED_TOKEN)}


def test_the_command_keeps_only_hashes_in_a_file_that_only_its_owner_can_read(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("four plain words here\r\n"))
    assert run("ward-user", "users.toml", 'Ann "A" O.').status == 0
    password = run("ward-user", "users.toml", "desk", "--random").out.strip()
    token = run("ward-user", "users.toml", "prometheus", "--token").out.strip()

    path = Path("users.toml")
    users = load_users(path)
    assert password_matches("four plain words here", users.password_hashes['Ann "A" O.'])
    assert password_matches(password, users.password_hashes["desk"])
    assert users.token_hashes == {"prometheus": hash_token(token)}
    assert not any(secret in path.read_text() for secret in ("plain words", password, token))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_change_leaves_the_other_users_and_the_comments(run):
    path = Path(shutil.copy(STORED, "users.toml"))
    password = run("ward-user", path, "ZOË", "--random").out.strip()
    assert run("ward-user", path, "Prometheus", "--remove").status == 0
    users = load_users(path)
    assert list(users.password_hashes) == ["Night nurse", "Zoë"] and not users.token_hashes
    assert password_matches(password, users.password_hashes["Zoë"])
    assert path.read_text().startswith("# Written by")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["users.toml", "Ann"], "10 to 200"),
        (["users.toml", "A\nB", "--random"], "cannot be a name"),
        (["users.toml", "Zoe", "--remove"], "Did you mean 'Zoë'"),
        (["users.toml", "Ann", "--token", "--remove"], "only one"),
        (["ward.toml", "Ann", "--random"], "Is it the right file?"),
        (["no/folder/users.toml", "Ann", "--random"], "cannot be written"),
    ],
)
def test_a_refused_command_changes_nothing(run, monkeypatch, arguments, words):
    shutil.copy(STORED, "users.toml")
    Path("ward.toml").write_text("format = 1\n[rooms.bed7]\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr("sys.stdin", io.StringIO("short\n"))
    status, out, error = run("ward-user", *arguments)
    assert (status, out) == (2, "") and words in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 3", "newer than this release"),
        ("[users.ann]", "no line format = 1"),
        ("format = 1\nusers = 3", "not a table"),
        ('format = 1\n[users.ann]\nhash = "hunter2"', "users.ann must hold only"),
        ('format = 1\n[users]\nann = "hunter2"', "users.ann must hold only"),
        (STORED.read_text().replace("Night nurse", "zoË"), "twice"),
    ],
)
def test_a_damaged_file_is_refused_without_showing_a_password(tmp_path, text, words):
    (tmp_path / "users.toml").write_text(text)
    with pytest.raises(InputError, match=words) as refusal:
        load_users(tmp_path / "users.toml")
    assert "hunter2" not in str(refusal.value)


def test_a_role_is_set_without_the_password_and_outlasts_a_new_one(run):
    assert run("ward-user", "users.toml", "nurse", "--random").status == 0
    before = load_users(Path("users.toml"))
    assert "format = 1" in Path("users.toml").read_text() and before.role_of("nurse") == Role.MANAGE
    assert run("ward-user", "users.toml", "Nurse", "--role", "answer").status == 0
    assert load_users(Path("users.toml")).password_hashes == before.password_hashes
    assert run("ward-user", "users.toml", "nurse", "--random").status == 0
    assert (
        "format = 2" in Path("users.toml").read_text()
        and load_users(Path("users.toml")).role_of("nurse") == Role.ANSWER
    )
