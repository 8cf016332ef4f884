"""The `ward-user` command."""

import getpass
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from logipar.errors import InputError
from logipar.progress import log


def ward_user(
    file: Annotated[Path, Argument(metavar="FILE", help="The board's users file. It is made if there is none.")],
    name: Annotated[str, Argument(metavar="NAME", help="The name to sign in with, and to put on the record.")],
    random: Annotated[bool, Option("--random", help="Make up the password, and print it.")] = False,
    token: Annotated[bool, Option("--token", help="Print a token that opens only /metrics and /health.")] = False,
    role: Annotated[
        Literal["wall", "look", "answer", "manage"] | None,
        Option(help="What they may do. Default: as before, and for a new user, manage."),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the user or the token.")] = False,
) -> None:
    """Add a user of the ward's board, or change their password.

    It asks for the password, or reads it from standard input. A running board follows the change at once.
    """
    from logipar.ward.board import users

    if random + token + remove > 1:
        raise InputError("Give only one of --random, --token and --remove.")
    if role and (token or remove):
        raise InputError("--role is for a user who signs in. Leave it out.")
    users.require_name(name)
    if remove:
        users.remove(file, name)
        log.info("%s is removed from %s, and signed out.", name, file)
    elif token:
        print(users.set_random_token(file, name))
        log.info("Keep this token: %s holds only its hash.", file)
    elif random:
        print(users.set_random_password(file, name, role))
        log.info("%s can sign in with this password. Keep it: %s holds only its hash.", name, file)
    elif role and file.exists() and users.load_users(file).find(name):
        users.set_role(file, name, role)
        log.info("%s has the role %s, and the same password.", name, role)
    else:
        users.set_password(file, name, _read_password(name), role)
        log.info("%s can sign in.", name)


def _read_password(name: str) -> str:
    if not sys.stdin.isatty():
        try:
            return sys.stdin.readline().rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError("The password on standard input is not UTF-8 text. Save it as UTF-8.") from None
    password = getpass.getpass(f"Password for {name}: ")
    if getpass.getpass("The same again: ") != password:
        raise InputError("The two passwords differ, and nothing was changed. Try again.")
    return password
