"""docs/reference.md lists what the code has, and nothing else."""

import difflib
import inspect
import pkgutil
import re
from importlib import import_module

import pytest

import logipar
from logipar import cli, errors, symbolic
from scripts.reference import REFERENCE, entries, with_fresh_commands
from tests.conftest import ROOT

PAGE = REFERENCE.read_text(encoding="utf-8")
PUBLIC_MODULES = ("logipar", "logipar.nn", "logipar.ruleset", "logipar.symbolic")
# Users get these from `load`, so their constructors are private.
LOADED_CLASSES = (logipar.Model, logipar.RuleSet)
ERRORS = dict(inspect.getmembers(errors, lambda each: inspect.isclass(each) and issubclass(each, Exception)))


def assert_listed(heading, in_code):
    listed = entries(PAGE, heading)
    changes = [f"remove the row of `{each}`" for each in listed if each not in in_code]
    changes += [f"add: | `{each}` | WHAT IT IS | [TITLE](PAGE.md) |" for each in in_code if each not in listed]
    assert not changes, "\n".join([f"In docs/reference.md, under '{heading}':", *changes, "Then run `make reference`."])


def with_signature(name):
    """A dotted name with its parameters and their defaults, but not their types. None if there is no such name."""
    try:
        thing = pkgutil.resolve_name(name)
    except AttributeError:
        return None
    if inspect.ismodule(thing) or thing in LOADED_CLASSES:
        return name
    parameters = inspect.signature(thing).parameters.values()
    kept = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    if all(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in kept):  # torch's own constructor
        kept = []
    return f"{name}{inspect.Signature(kept)}"


def test_the_commands_and_their_flags_are_those_of_the_help():
    differences = difflib.unified_diff(PAGE.splitlines(), with_fresh_commands(PAGE).splitlines(), n=0, lineterm="")
    changes = "\n".join(differences)
    assert not changes, f"Run `make reference`, which makes these changes to docs/reference.md:\n{changes}"


def test_the_python_names_are_the_exported_ones_with_their_signatures():
    exported = [f"{module}.{name}" for module in PUBLIC_MODULES for name in import_module(module).__all__]
    exported = [name for name in exported if name.removeprefix("logipar.") not in ERRORS]
    # A method is public because the page lists it.
    listed = [entry.partition("(")[0] for entry in entries(PAGE, "Python")]
    classes = [name for name in exported if inspect.isclass(pkgutil.resolve_name(name))]
    methods = [name for name in listed if name.rpartition(".")[0] in classes]
    assert_listed("Python", [line for line in map(with_signature, exported + methods) if line])


def test_the_predicates_are_the_exported_ones(bed_exit):
    declaration = re.search(r"^:- module\(.*?\]\)", symbolic.export_rules(bed_exit), re.DOTALL | re.MULTILINE)[0]
    assert_listed("Prolog", re.findall(r"\w+/\d+", declaration))


def test_the_errors_are_those_of_the_package():
    assert_listed("Errors and exit statuses", [f"logipar.{name}" for name in ERRORS])
    assert set(ERRORS) <= set(logipar.__all__)


@pytest.mark.parametrize("name", [name for name in ERRORS if name != "LogiparError"])
def test_an_error_gives_the_listed_exit_status(name, monkeypatch):
    def fail(*arguments, **options):
        raise ERRORS[name]("no")

    monkeypatch.setattr(cli, "app", fail)
    with pytest.raises(SystemExit) as stopped:
        cli.main([])
    start = f"| `logipar.{name}` | {stopped.value.code} |"
    is_listed = start in PAGE
    assert is_listed, f"In docs/reference.md, the row must start: {start}"


def test_the_environment_variables_are_those_that_the_code_names():
    files = [path for folder in ("logipar", "benchmarks", "scripts") for path in (ROOT / folder).rglob("*.py")]
    code = "".join(path.read_text(encoding="utf-8") for path in files)
    assert_listed("Environment variables", sorted(set(re.findall(r"\bLOGIPAR_[A-Z0-9_]+", code))))


def test_each_row_that_is_written_by_hand_links_to_a_page():
    rows = re.findall(r"^\| `.*", PAGE.partition("\n## Commands\n")[0], re.MULTILINE)
    assert rows
    assert [row for row in rows if not re.search(r"\]\([\w-]+\.md[^)]*\) \|$", row)] == []
