import json
import re
from pathlib import Path

import pandas as pd
import pytest

from logipar import RuleSet
from logipar.ruleset import Fact, Rule, State
from tests.evaluation.report.test_page import NASTY, in_browser

FACTS = [
    Fact("above_100", column="plas", above=100),
    Fact("above_165", column="plas", above=165),
    Fact("zero", column="plas", equals=0),
    Fact("no_plas", column="plas", missing=True),
    Fact("opioid", column="drug", equals="opioid"),
    Fact("sedative", column="drug", equals="sedative"),
    Fact("hiv", column="dx", code="042"),
    Fact("long_stay", column="stay", above=4.1, unit="h"),
    Fact("short_stay", column="stay", above=30, unit="min"),
]
RULES = RuleSet(
    states=[State("well", bias=3), State("ill")],
    facts=FACTS,
    rules=[Rule(fact.name, when=[fact.name], weights={"ill": 1 + index / 7}) for index, fact in enumerate(FACTS)],
)
WELL = {"plas": 90.5, "drug": NASTY, "dx": "0042", "stay": "15 min"}
ILL = {"plas": None, "drug": "OPIOID", "dx": None, "stay": "246 min"}


@pytest.fixture
def page(run):
    RULES.save("r.toml")
    pd.DataFrame([WELL | {"label": "well"}, ILL | {"label": "ill"}]).to_csv("t.csv", index=False)
    assert run("report", "r.toml", "t.csv", "--out", "r.html").status == 0
    return "r.html"


def test_each_column_has_one_control_with_the_rows_own_value(page):
    text = Path(page).read_text(encoding="utf-8")
    data = json.loads(re.search(r'<script id="model"[^>]*>(.*?)</script>', text)[1])
    assert [column["words"] for column in data["columns"]] == list(WELL)
    shown = [
        [
            column["choices"][int(value)]["words"] if "choices" in column else value
            for column, value in zip(data["columns"], scene["cells"], strict=True)
        ]
        for scene in data["scenes"]
    ]
    assert shown == [["90.5", NASTY, "0042", "0.25"], ["", "OPIOID", "empty", "4.1"]]


@pytest.mark.slow
def test_the_controls_give_what_the_reference_gives_and_reset(page):
    edits = [("plas", "170", 170), ("plas", "165", 165), ("plas", "0", 0), ("plas", "", None)]
    edits += [("drug", "sedative", "sedative"), ("drug", "empty", None), ("dx", "042", "042")]
    edits += [("stay", "4.1", "4.1 h"), ("stay", "4.2", "4.2 h"), ("stay", "0.5", "30 min")]
    steps = [[list(WELL).index(column), typed] for column, typed, _ in edits]
    script = """
      const byId = (id) => document.getElementById(id);
      const ill = () => document.querySelectorAll("#states meter")[1].value;
      const type = ([index, text]) => {
        const field = byId(`column-${index}`);
        field.value = field.options ? [...field.options].find((option) => option.text === text).value : text;
        field.dispatchEvent(new Event("input"));
      };
      const found = STEPS.map((step) => {
        type(step);
        const changed = [ill(), byId("broken").textContent];
        byId(`reset-${step[0]}`).click();
        return [...changed, ill()];
      });
      STEPS.forEach(type);
      byId("reset").click();
      const afterReset = [ill(), byId("column-0").value];
      byId("scene").selectedIndex = 1;
      byId("scene").dispatchEvent(new Event("change"));
      return [found, afterReset, ill(), document.querySelectorAll("#sliders input, #sliders select").length];
    """

    def ill(record):
        return pytest.approx(RULES.posterior(RULES.record_facts(record))["ill"])

    found, after_reset, other_row, control_count = in_browser(page, script.replace("STEPS", json.dumps(steps)))
    assert found == [[ill(WELL | {column: cell}), "", ill(WELL)] for column, _, cell in edits]
    assert (after_reset, other_row, control_count) == ([ill(WELL), "90.5"], ill(ILL), len(WELL))
