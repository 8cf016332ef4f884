"""The manual's examples, and the compiled ones in kb/."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from logipar import RuleSet, symbolic
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("rules", "kb", "examples", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "logipar/data").mkdir(parents=True)  # not the package itself, which Python would import from here
    (tmp_path / "logipar/data/simulation").symlink_to(ROOT / "logipar/data/simulation")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.slow
@pages_with("console")
def test_commands_print_what_the_page_shows(page, checkout):
    if "$LOGIPAR_DATA" in "".join(blocks(page, "console")) and "LOGIPAR_DATA" not in os.environ:
        pytest.skip("Set LOGIPAR_DATA to the data folder that docs/benchmarks.md describes.")
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        printed = subprocess.check_output(command, shell=True, encoding="utf-8")
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(expected, printed, flags), f"{command}\n{printed}"


@pages_with("python")
def test_python_gives_what_the_page_shows(page, checkout):
    result = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert result.attempted and not result.failed


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name
                )


def test_the_example_rules_file_loads(tmp_path):
    (tmp_path / "rules.toml").write_text(blocks(ROOT / "docs/rules-file.md", "toml")[0])
    assert RuleSet.load(tmp_path).rules[0].locked


@pytest.mark.parametrize("name", ["bed_exit", "ward"])
def test_the_compiled_examples_are_fresh(name):
    rules = RuleSet.load(ROOT / f"rules/{name}.toml")
    assert (ROOT / f"kb/{name}.pl").read_text() == symbolic.export_rules(rules, module=name), "run make kb"
    assert (ROOT / f"kb/{name}.plp").read_text() == symbolic.export_rules(rules, "problog"), "run make kb"


def test_the_plunit_tests_pass():
    command = ["swipl", "--on-error=status", "--on-warning=status", "-g", "run_tests", "-t", "halt", "kb/examples.plt"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "tests passed" in done.stdout + done.stderr, done.stderr
