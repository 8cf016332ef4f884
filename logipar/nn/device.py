"""The device that torch runs on, its precision, its memory errors and its random seed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from logipar.errors import InputError
from logipar.progress import log


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return _best_device()
    kind, _, index = name.partition(":")
    index = index or "0"
    if kind not in ("cpu", "cuda") or not index.isdecimal():
        raise InputError(f"{name!r} is not a device. Give auto, cpu, cuda or cuda:N.")
    if kind == "cpu":
        return torch.device(name)
    if int(index) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU called {name}. Use --device cpu, or install a CUDA build of torch.")
    fault = _gpu_fault(name)
    if fault:
        raise InputError(
            f"torch lists {name}, but cannot run on it ({fault}). "
            "Use --device cpu, or install a build of torch that suits this GPU and its driver."
        )
    return torch.device(name)


@cache  # so that all of a run is on one device, and the warning is given once
def _best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    fault = _gpu_fault("cuda")
    if fault:
        log.warning("torch lists a GPU, but cannot run on it (%s). The CPU is used.", fault)
        return torch.device("cpu")
    return torch.device("cuda")


def _gpu_fault(name: str) -> str | None:
    """Why a small sum fails there. torch also lists a GPU that is too old or too new for its build, or is taken."""
    if name == "cuda" and "LOCAL_RANK" in os.environ:  # under torchrun, each process tries only its own
        name = f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    try:
        torch.ones(2, device=name).sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def quick_arithmetic(device: torch.device, *, wanted: bool = True) -> torch.autocast:
    """Autocast to bfloat16 if the device has instructions for it. Emulation would be far slower than float32."""
    if not has_bfloat16(device):
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted)


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if not hasattr(torch.cpu, "get_capabilities"):  # older releases of torch
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def memory_advice(mend: str) -> Iterator[None]:
    """Turn a full GPU into an InputError that ends with `mend`, and a full host into a MemoryError."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"The GPU ran out of memory. {mend}") from None
    except RuntimeError as error:
        if "can't allocate memory" in str(error):  # on a CPU, torch has no type for it
            raise MemoryError from None
        raise


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for the block, and give the caller's random state back afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        seed_generators(seed, device)
        yield


def seed_generators(seed: int, device: torch.device) -> None:
    """The CPU's and this device's. `torch.manual_seed` would also seed the other GPUs, which are the caller's."""
    torch.default_generator.manual_seed(int(seed))
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
