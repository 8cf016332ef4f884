"""A rule set as the text of a file in another language."""

from logipar.errors import InputError, suggest
from logipar.ruleset import RuleSet
from logipar.symbolic.engines.latex import compile_latex
from logipar.symbolic.engines.problog_compiler import compile_problog
from logipar.symbolic.engines.problog_worlds import compile_problog_worlds
from logipar.symbolic.engines.prolog_compiler import compile_prolog
from logipar.symbolic.engines.prolog_tables import Categories


def export_rules(
    rules: RuleSet, format: str = "prolog", *, module: str = "logipar_kb", categories: Categories | None = None
) -> str:
    """Return the rules as "prolog", "problog", "problog-worlds", "text" or "latex", always in the same bytes.

    `categories` has the cells that each column had in training. Prolog warns of any other.
    """
    writers = {
        "prolog": lambda: compile_prolog(rules, module, categories),
        "problog": lambda: compile_problog(rules),
        "problog-worlds": lambda: compile_problog_worlds(rules),
        "text": lambda: f"{rules}\n",
        "latex": lambda: compile_latex(rules),
    }
    if format not in writers:
        raise InputError(f"{format!r} is not a format. {suggest(format, writers)}")
    return writers[format]()
