"""No command replaces one of its inputs, by any path or link."""

import os
import shutil
from pathlib import Path

import pytest
import typer
from PIL import Image

from logipar.cli import app
from tests.conftest import ROOT
from tests.monitor.scenes import film
from tests.perception.toy_rooms import furnish

MODEL = ["model/rules.toml", "model/model.json", "model/properties.toml"]
TABLE = ["m.csv", "room.mp4", "still.png", "left.toml"]
# For each command: its arguments, the file that they make it write, and its inputs, direct or not.
WRITERS = {
    "predict": ("model m.csv --zones right.toml --out out.csv", "out.csv", [*MODEL, *TABLE, "right.toml"]),
    "report": ("model m.csv --properties p.toml --out out.html", "out.html", [*MODEL, *TABLE, "p.toml"]),
    "explain": ("model m.csv --row 1 --picture out.png", "out.png", [*MODEL, *TABLE]),
    "export-rules": ("model --out out.pl", "out.pl", MODEL),
    "watch": ("room.mp4 --model model --zones left.toml --out out.mp4", "out.mp4", [*MODEL, "room.mp4", "left.toml"]),
    "zones": ("room.mp4 --model model --out left.toml", "left.png", ["left.toml"]),
    "verify": ("model --properties p.toml --counterexamples .", "wrong.csv", ["p.toml"]),
    "import omnifall": ("labels.csv --videos . --out out.csv", "out.csv", ["labels.csv", "room.mp4"]),
    "import label-studio": ("ls.json --out out.csv", "out.csv", ["ls.json", "still.png"]),
    "import cvat": ("cvat.xml --out out.csv", "out.csv", ["cvat.xml", "still.png"]),
    "import elan": ("elan.txt --out out.csv", "out.csv", ["elan.txt", "room.mp4"]),
    "import boris": ("boris.csv --out out.csv", "out.csv", ["boris.csv", "room.mp4"]),
    "import le2i": ("room.txt --out out.csv", "out.csv", ["room.txt", "room.mp4"]),
    "import log": ("bed7 --out out.csv", "out.csv", ["bed7/000002_2026-12-02.jsonl"]),
    "handover": ("bed7 --since 2026-12-02 --out out.csv", "out.csv", ["bed7/000002_2026-12-02.jsonl"]),
    "train": ("t.csv --rules r.toml --out model --overwrite", "model/sizes.csv", ["t.csv", "r.toml"]),
}
NEW_FOLDER_WRITERS = ["demo", "simulate", "starter", "suggest"]
# These write nothing, or only add to a file that they have checked is of their own kind.
OTHERS = ["check", "evaluate", "diff", "replay", "monitor", "ward", "ward-user"]


@pytest.fixture
def inputs(run, monkeypatch):
    furnish(monkeypatch)
    shutil.copytree("shipped/starter", "model")
    for name in ("p.toml", "model/properties.toml"):
        Path(name).write_text('[properties.wrong]\nwhen = ["bright_bed"]\nnever = "glare"\n')
    film("room.mp4", [("still", 1)])
    Image.new("RGB", (64, 48)).save("still.png")
    Path("m.csv").write_text("view:door,time,zones,label\nroom.mp4,0,left.toml,glare\nstill.png,1,left.toml,fine\n")
    Path("labels.csv").write_text("path,label,start,end,subject,cam,dataset\nroom,0,0,1,7,1,mcfd\n")
    Path("ls.json").write_text('[{"image": "still.png", "id": 1, "choice": "fine"}]')
    Path("cvat.xml").write_text('<annotations><image name="still.png"><tag label="fine"/></image></annotations>')
    Path("elan.txt").write_text("state\t0.0\t0.5\tfine\n")
    Path("boris.csv").write_text("Source,Behavior,Start (s),Stop (s)\nroom.mp4,fine,0,1\n")
    Path("room.txt").write_text("0\n0\n")
    shutil.copyfile(ROOT / "rules/bed_exit_scenes.csv", "t.csv")
    shutil.copyfile(ROOT / "rules/bed_exit.toml", "r.toml")
    shutil.copytree(ROOT / "tests/fixtures/log-2/bed7", "bed7")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def command_names(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, f"{name} ")
        else:
            yield prefix + name


def test_every_command_is_listed_here():
    assert sorted(command_names(typer.main.get_command(app))) == sorted([*WRITERS, *NEW_FOLDER_WRITERS, *OTHERS])


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_is_a_link_to_an_input_is_refused(run, inputs, command):
    arguments, output, sources = WRITERS[command]
    before = contents()
    for source in sources:
        for link in (os.symlink, os.link):
            link(Path(source).absolute(), output)
            status, _, complaint = run(*command.split(), *arguments.split())
            Path(output).unlink()
            assert status == 2 and f"{output} would replace the input" in complaint, source
            assert contents() == before


@pytest.mark.parametrize("out", ["m.csv", "./m.csv", "model/../m.csv", "new/../m.csv", "here/m.csv"])
def test_another_spelling_of_an_input_is_refused(run, inputs, out):
    Path("here").symlink_to(".")
    before = Path("m.csv").read_bytes()
    assert "would replace the input m.csv" in run("predict", "model", "m.csv", "--out", out).err
    assert Path("m.csv").read_bytes() == before


@pytest.mark.parametrize("command", NEW_FOLDER_WRITERS)
def test_a_folder_that_holds_anything_is_refused(run, command):
    Path("mine").touch()
    arguments = ["starter", "room.mp4"] if command == "suggest" else []
    assert "already exists" in run(command, *arguments, "--out", ".").err


@pytest.mark.parametrize(
    "command", ["monitor model --camera door=room.mp4 --zones left.toml --log @", "ward-user @ ann --random"]
)
def test_nothing_is_added_to_a_file_of_another_kind(run, inputs, command):
    before = contents()
    for source in ("room.mp4", "left.toml", "model/rules.toml"):
        assert run(*command.replace("@", source).split()).status == 2
    assert contents() == before


def test_an_earlier_output_is_replaced_also_in_the_models_folder(run, inputs):
    for _ in range(2):
        assert run("export-rules", "model", "--out", "model/kb.pl").status == 0
