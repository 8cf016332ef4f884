"""Compile the rule kernels for an H100, with no GPU. Run: python -m benchmarks.kernel_build"""

import re
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from benchmarks.common import print_header, print_row
from logipar.nn import kernels
from logipar.nn.fused import tiling

SHAPES = [(64, 4, 16), (200, 4, 64), (3, 6, 2)]  # facts, slots, states
TYPES = {torch.bfloat16: "bf16", torch.float32: "fp32"}
SHARED_BYTES = 227 * 1024


def compiled(name: str, shape: tuple[int, int, int], dtype: torch.dtype) -> triton.compiler.CompiledKernel:
    kernel, constants = getattr(kernels, name), tiling(name, *shape, dtype)
    options = {key: constants.pop(key) for key in ("num_warps", "num_stages")}
    types = dict.fromkeys(("facts", "slope", "weight", "score_gradient"), f"*{TYPES[dtype]}")
    types |= {"row_count": "i32", "rule_count": "i32"} | dict.fromkeys(constants, "constexpr")
    signature = {argument: types.get(argument, "*fp32") for argument in kernel.arg_names}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(signature) - len(constants))}
    return triton.compile(ASTSource(kernel, signature, constants, aligned), GPUTarget("cuda", 90, 32), options)


def registers_and_spills(cubin: bytes) -> tuple[int, ...]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cubin")).write_bytes(cubin)
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", path], text=True)
    return tuple(map(int, re.search(r"REG:(\d+) STACK:(\d+)", usage).groups()))


def main() -> None:
    print_header("Kernel", "Facts, slots, states", "Type", "Tensor cores", "Shared kB", "Registers", "Bytes spilled")
    is_fine = True
    for shape, dtype, name in product(SHAPES, TYPES, ("scores", "fact_gradients", "rule_gradients")):
        built = compiled(name, shape, dtype)
        cores = [kind for kind in ("wgmma.mma_async", "mma.sync") if kind in built.asm["ptx"]]
        shared, usage = built.metadata.shared, registers_and_spills(built.asm["cubin"])
        print_row(name, shape, TYPES[dtype], ", ".join(cores), shared // 1024, *usage)
        is_fine &= bool(cores) and shared <= SHARED_BYTES
    sys.exit(not is_fine)


if __name__ == "__main__":
    main()
