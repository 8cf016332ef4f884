"""The `logipar` command on float32 torch, for comparison. Run: python -m benchmarks.plain_torch ..."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch

from logipar.cli import main
from logipar.perception.people.backends.with_torch import TorchBackend


@contextmanager
def plain_torch() -> Iterator[None]:
    """For the models that are first used within it."""

    def reference(weights_file: Path, device: str, *, needs_float32: bool) -> TorchBackend:
        return TorchBackend(weights_file, torch.device("cpu"), in_bfloat16=False)

    with mock.patch("logipar.perception.people.backbone.open_backend", reference):
        yield


if __name__ == "__main__":
    with plain_torch():
        main()
