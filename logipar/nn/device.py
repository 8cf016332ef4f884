"""Where torch runs, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from logipar.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise InputError(f"{name!r} is not a device. Give auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU called {name}. Use --device cpu, or install a CUDA build of torch.")
    return torch.device(name)


def quick_arithmetic() -> torch.autocast:
    """bfloat16 on a CPU that has instructions for it, which halves a step. Elsewhere it would be far slower."""
    has_it = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast("cpu", enabled=bool(has_it))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for the block, and give the caller's random state back afterwards."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
