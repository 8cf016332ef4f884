import html
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logipar import RuleSet
from logipar.ruleset import Fact, Rule, State
from tests.conftest import ROOT

NASTY = "</script><script>document.title = 'run'</script> $x^$ 夜"


def in_browser(page, script):
    """What `script` returns, once the page has loaded in headless Chromium."""
    harness = f"""<script>
      const textContent = JSON.stringify((() => {{ {script} }})());
      document.body.append(Object.assign(document.createElement("pre"), {{id: "result", textContent}}));
    </script>"""
    Path("driven.html").write_text(Path(page).read_text(encoding="utf-8") + harness, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    command = [
        "chromium",
        *options,
        f"--user-data-dir={Path.cwd()}/profile",
        "--dump-dom",
        Path("driven.html").resolve().as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search(r'<pre id="result">(.*?)</pre>', dom, re.DOTALL)[1]))


@pytest.fixture
def nasty_report(run):
    RuleSet(
        states=[State("calm", bias=1), State("odd", label=NASTY, alarm=True)],
        facts=[Fact("constructor", says=NASTY), Fact("old", column=NASTY, above=80)],
        rules=[Rule("both", when=["constructor", "old"], weights={"odd": 3})],
    ).save("r.toml")
    columns = {
        "sequence": NASTY,
        "time": [0, 1, 2],
        "fact:constructor": [1, 0, None],
        NASTY: 90,
        "label": ["calm", "calm", NASTY],
    }
    pd.DataFrame(columns).to_csv("m.csv", index=False)
    assert run("report", "r.toml", "m.csv", "--out", "r.html").status == 0
    return "r.html"


def test_the_report_is_one_file_and_can_leave_pictures_out(run, camera_model, footage):
    properties = ["--properties", ROOT / "rules/ward_properties.toml"]
    run("report", camera_model, footage, "--out", "with.html", *properties)
    run("report", camera_model, footage, "--out", "without.html", "--no-images")
    page, bare = (Path(name).read_text(encoding="utf-8") for name in ("with.html", "without.html"))
    assert all(address.startswith(("data:image/", "#")) for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("data:image/jpeg") > 50 and "data:image/jpeg" not in bare
    assert "a_fall_always_alarms" in page and "may have been trained on" in page


def test_users_text_stays_text(nasty_report):
    assert "<script>document" not in Path(nasty_report).read_text(encoding="utf-8")


@pytest.mark.slow
def test_users_text_stays_text_in_a_browser(nasty_report):
    title, label = in_browser(
        nasty_report, 'return [document.title, document.querySelector(".slider label").textContent];'
    )
    assert (title, label) == ("Logi-PAR report: r.toml", NASTY)


@pytest.mark.slow
def test_the_sliders_give_what_the_reference_gives(run, camera_model, footage):
    run("report", camera_model, footage, "--out", "r.html")
    rules, random = RuleSet.load(camera_model), np.random.default_rng(0)
    choices = [None, 0, 0, 0, 1, 1, 0.07, 0.33, 0.5, 0.86]
    scenes = [{name: random.choice(choices) for name in sorted(rules.used_facts)} for _ in range(100)]
    script = """return SCENES.map((scene) => {
      for (const [name, value] of Object.entries(scene)) {
        const range = document.getElementById(`fact-${name}`), box = document.getElementById(`unknown-${name}`);
        if (value !== null) { range.value = value; range.dispatchEvent(new Event("input")); }
        else if (!box.checked) box.click();
      }
      const bars = [...document.querySelectorAll("#states meter")].map((bar) => bar.value);
      return [document.getElementById("answer").textContent, bars];
    });"""
    for scene, (answer, bars) in zip(
        scenes, in_browser("r.html", script.replace("SCENES", json.dumps(scenes))), strict=True
    ):
        assert answer == f"The state is {rules.classify(scene)}"
        assert bars == pytest.approx(list(rules.posterior(scene).values()), abs=1e-9)
