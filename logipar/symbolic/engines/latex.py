"""The states' scores and the alarms, typeset as LaTeX equations."""

from logipar.ruleset import Alarm, RuleSet
from logipar.symbolic.engines.sympy_engine import combined_formula, fact_symbols, score_formulas
from logipar.text import duration_text

_LINE_BREAK = " \\\\\n"


def compile_latex(rules: RuleSet) -> str:
    """Return an align* environment that defines each state's score, a term to a line, each combined fact and alarm."""
    import sympy

    symbols = fact_symbols(rules)
    symbol_names = {symbol: _fact_symbol(rules, name) for name, symbol in symbols.items()}
    equations = []
    for state, score in score_formulas(rules, symbols).items():
        lines: list[str] = []
        for term in score.as_ordered_terms():
            text = sympy.latex(term, symbol_names=symbol_names, mul_symbol="dot")
            if lines and not text.startswith("-"):
                text = f"+ {text}"
            lines.append(text)
        right_side = f"{_LINE_BREAK}  & ".join(lines)
        equations.append(rf"\mathrm{{score}}({_italic(state)}) ={{}}& {right_side}")
    for fact in rules.combined_facts:
        definition = sympy.latex(combined_formula(fact, symbols), symbol_names=symbol_names)
        equations.append(f"{_fact_symbol(rules, fact.name)} ={{}}& {definition}")
    equations += [_alarm_equation(rules, alarm) for alarm in rules.all_alarms]
    return "\\begin{align*}\n" + _LINE_BREAK.join(equations) + "\n\\end{align*}\n"


def _alarm_equation(rules: RuleSet, alarm: Alarm) -> str:
    """Its condition, and its settings on a second line."""
    who = "someone" if alarm.state else "nobody"
    states = r" \lor ".join(map(_italic, alarm.state or alarm.nobody))
    terms = [rf"\mathrm{{{who}}}({states})"]
    terms += [(r"\lnot " if literal.negated else "") + _fact_symbol(rules, literal.fact) for literal in alarm.when]
    condition = r" \land ".join(terms)
    settings = [f"{alarm.priority} priority"]
    if alarm not in rules.alarms:
        settings.append("follows the tracked state")
    elif alarm.delay:
        settings.append(f"for {duration_text(alarm.delay)}")
    if alarm.between:
        settings.append(f"from {alarm.between[0]} to {alarm.between[1]}")
    if not alarm.enabled:
        settings.append("off unless enabled")
    return rf"\mathrm{{alarm}}({_italic(alarm.name)}) ={{}}& {condition}{_LINE_BREAK}  & \text{{{', '.join(settings)}}}"


def _fact_symbol(rules: RuleSet, name: str) -> str:
    """A fact's name, with any doubt about it as a superscript."""
    symbol = _italic(name)
    if name in rules.doubts:
        symbol += r"^{\mathrm{" + rules.doubts[name] + "}}"
    return symbol


def _italic(name: str) -> str:
    return r"\mathit{" + name.replace("_", r"\_") + "}"
