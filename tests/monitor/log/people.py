"""Scenes for the starter's rules."""

import math

from logipar import RuleSet
from logipar.scene import Person, Scene

STARTER = RuleSet.load("starter")
WITH_BED_EXIT = {"bed_exit": {"enabled": True}}
UP = {"body_down": 0.0, "on_bed": 0.0}
IN_BED = {"body_down": 1.0, "on_bed": 1.0}
LEAVING = {"body_down": 0.0, "on_bed": 1.0, "edge_sit": 1.0}
FALLEN = {"body_down": 1.0, "on_bed": 0.0}
UNKNOWN = {"body_down": math.nan, "on_bed": math.nan}

_EMPTY_ROOM = dict.fromkeys(STARTER.fact_names, 0.0)


def people(*poses):
    """Their ids count from 1."""
    return Scene(_EMPTY_ROOM, [Person(number, {"someone": 1.0, **pose}) for number, pose in enumerate(poses, 1)])
