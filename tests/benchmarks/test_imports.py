"""The benchmarks use the package's private names, so a change inside it can break them."""

import pkgutil
from importlib import import_module

import pytest

import benchmarks

NEEDS_AN_EXTRA = {"kernel_build"}  # Triton
NEEDS_THE_RENDERER = {"starter"}  # which is installed for the slow tests
NAMES = [
    pytest.param(module.name, marks=[pytest.mark.slow] if module.name in NEEDS_THE_RENDERER else [])
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name not in NEEDS_AN_EXTRA
]


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_imports_and_describes_itself(name):
    assert import_module(f"benchmarks.{name}").__doc__
