"""Pretrained weights from their makers' releases. Pooch keeps them, and checks their pinned hashes at every use."""

import logging
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from logipar.errors import InputError
from logipar.progress import log

_READABLE_BY_ALL = 0o644  # a service's user may be another than the one who fetched them


@dataclass(frozen=True)
class HubRelease:
    """One revision of a model on Hugging Face, or on the mirror that HF_ENDPOINT names."""

    repository: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repository} on Hugging Face"

    def instructions(self, member: str) -> str:
        return f"download https://huggingface.co/{self.repository}/resolve/{self.revision}/{member}"

    def download(self, member: str, target: Path) -> None:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

        # With no network this request fails at once, where the download would keep trying again.
        address = hf_hub_url(self.repository, member, revision=self.revision)
        get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        # With an empty cache_dir, a damaged copy in the library's own cache cannot take the download's place.
        with tempfile.TemporaryDirectory(prefix="logipar-") as scratch:
            path = hf_hub_download(self.repository, member, revision=self.revision, cache_dir=scratch)
            shutil.copyfile(path, target)


@dataclass(frozen=True)
class PretrainedFile:
    """A file of weights. It is called `name` in the folder of weights, and `member` in its makers' release."""

    name: str
    sha256: str
    release: HubRelease
    member: str


WIDTH = 384  # the backbone's features for each patch
BACKBONE = PretrainedFile(
    name="dinov2-small.safetensors",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    release=HubRelease("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    member="model.safetensors",
)


def weights_folder() -> Path:
    """The folder that LOGIPAR_WEIGHTS names, or else one in the user's cache."""
    named = os.environ.get("LOGIPAR_WEIGHTS")
    if named:
        return Path(named).expanduser()
    return platformdirs.user_cache_path("logipar", appauthor=False) / "weights"


def pretrained_file(wanted: PretrainedFile) -> Path:
    """The path of the file, whose hash has just been checked. The network is used only if it is missing or damaged."""
    import pooch

    folder = weights_folder()

    def download(member: str, target: str, registry: object) -> None:
        log.info("Fetching %s from %s into %s. This is done once.", wanted.name, wanted.release, folder)
        wanted.release.download(member, Path(target))
        Path(target).chmod(_READABLE_BY_ALL)

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return Path(pooch.retrieve(wanted.member, wanted.sha256, wanted.name, folder, downloader=download))
    except Exception as error:  # the libraries raise the errors of three different HTTP clients
        raise InputError(
            f"{folder / wanted.name} is missing or damaged, and could not be fetched from {wanted.release}. "
            f"{_cause(error)}\n"
            f"On a machine with a network, {wanted.release.instructions(wanted.member)} and save it as {wanted.name}. "
            f"Put it in {folder}, or in another folder that you name in LOGIPAR_WEIGHTS."
        ) from None


def _cause(error: Exception) -> str:
    """With its kind, since a proxy's refusal may say no more than "403 Forbidden"."""
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"
