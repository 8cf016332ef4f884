"""The facts that looking at people gives, and their joints. The starter's rules.toml puts each fact in words."""

_GIVEN_POSTURE_FACTS = ("body_down", "on_bed", "edge_sit", "lying_flat")
# The network also learns `on_chair`. It misses most real people on chairs, so no model is given it.
POSTURE_FACTS = (*_GIVEN_POSTURE_FACTS, "on_chair")
FACT_NAMES = ("someone", *_GIVEN_POSTURE_FACTS, "out_of_sight", "someone_else_upright", "someone_near", "too_dark")
ROOM_FACT = "too_dark"  # every other is of one person

_PAIRED_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("head", *(f"{side} {joint}" for joint in _PAIRED_JOINTS for side in ("left", "right")))
