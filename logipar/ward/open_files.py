"""The system's limit on open files, which a large ward passes."""

import resource

from logipar.errors import InputError
from logipar.ward.file import WardFile

_FILES_OF_THE_PROCESS = 100  # its libraries, and the board's visitors
_FILES_OF_A_LOG = 2
_FILES_OF_A_BROKER_CONNECTION = 4
_FILES_OF_A_CAMERA = 2  # while its connection is renewed
_AMPLE_FILES = 10_240  # macOS allows no more


def allow_open_files(ward: WardFile) -> None:
    """Raise the process's own limit. Refuse a ward of which only some rooms would run."""
    of_a_room = _FILES_OF_A_LOG + (_FILES_OF_A_BROKER_CONNECTION if ward.mqtt else 0)
    needed = _FILES_OF_THE_PROCESS
    for room in ward.rooms.values():
        needed += of_a_room + _FILES_OF_A_CAMERA * len(room.cameras)
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(needed, _AMPLE_FILES)
    if most != resource.RLIM_INFINITY:
        wanted = min(wanted, most)
    if wanted < needed:
        raise InputError(
            f"these rooms need {needed:,} open files, and the system allows this process {most:,}. "
            f"Raise that with `ulimit -n {needed}` or systemd's LimitNOFILE, or share the rooms among processes."
        )
    if allowed != resource.RLIM_INFINITY and allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
