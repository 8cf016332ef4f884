"""The facts that looking at people gives. The starter's rules.toml puts each in words."""

PERSON_FACT_NAMES = ("someone", "body_down", "on_bed", "out_of_sight", "someone_else_upright")
FACT_NAMES = (*PERSON_FACT_NAMES, "too_dark")
