"""Painted footage for the colour-reading backbone: someone walks, stands and lies, a lamp comes on, a gown is worn."""

import av
import numpy as np
import pandas as pd
from PIL import Image

from logipar import Model, RuleSet
from logipar.perception.people import PeopleSource
from logipar.perception.people.backbone import Encoding
from logipar.perception.people.linear_heads import LinearHeads
from logipar.perception.people.pretrained import WIDTH
from tests.conftest import FIRST_STARTER_RULES
from tests.perception.people.painted import BIAS, WEIGHT, ColourBackbone, room

FPS = 3
SUBJECTS = ("ann", "bob", "cy", "dee")
LABELS = ["walking"] * 6 + ["standing"] * 6 + ["fallen"] * 6
GOWN = (255, 0, 90)  # too little blue to be on a bed


class WideBackbone(ColourBackbone):
    """With as many features as a stored model has. The first three are the colours."""

    def encode(self, picture):
        colours = super().encode(picture).features
        return Encoding(np.pad(colours, [(0, 0), (0, 0), (0, WIDTH - 3)]).astype(np.float32), "cache")

    def update(self, encoding, picture, is_stale):
        super().update(Encoding(encoding.features[..., :3], None), picture, is_stale)


def use_painted_backbone(monkeypatch):
    backbone = WideBackbone()
    monkeypatch.setattr(PeopleSource, "_backbone", backbone)
    return backbone


def painted_starter():
    """The first starter, whose heads are simple enough to set by hand."""
    heads = LinearHeads(np.pad(WEIGHT, [(0, 0), (0, WIDTH - 3)]).astype(np.float32), BIAS.astype(np.float32))
    return Model(RuleSet.load(FIRST_STARTER_RULES), Model.load("starter").manifest, [PeopleSource(heads)])


def picture(*, left=70, top=56, is_down=False, gown=False, lamp=False, is_empty=False):
    """The person is five patches by two."""
    pixels = np.array(room())
    if lamp:
        pixels[:28, -28:] = (0, 255, 0)
    red, green, blue = GOWN if gown else (255, 0, 0)
    if is_down:
        pixels[112:140, left : left + 70] = (red, 255, blue)
    elif not is_empty:
        pixels[top : top + 70, left : left + 28] = (red, green, blue)
    return Image.fromarray(pixels)


def write_video(path, pictures):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264rgb", rate=FPS, options={"qp": "0"})
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        stream.codec_context.pix_fmt = "rgb24"
        for each in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(each)))
        container.mux(stream.encode())


def write_ward(folder):
    """A clip for each subject, and a table with every label."""
    random = np.random.default_rng(0)
    rows = []
    for subject in SUBJECTS:
        pictures = []
        for step, label in enumerate(LABELS):
            if step % 3 == 0:
                lamp, gown = random.random(2) < 0.5
            pictures.append(picture(left=14 * min(step + 1, 6), is_down=label == "fallen", gown=gown, lamp=lamp))
            facts = {"fact:lamp_on": int(lamp), "fact:in_gown": int(gown)}
            rows.append({"subject": subject, "time": step / FPS, "view:bed": f"{subject}.mp4", "label": label} | facts)
        write_video(folder / f"{subject}.mp4", pictures)
    table = pd.DataFrame(rows)
    table.to_csv(folder / "moments.csv", index=False)
    return table
