"""Two rendered clips of one bedroom, which scripts/bedroom.py makes."""

from pathlib import Path

VIDEO = Path(__file__).with_name("bedroom.mp4")  # someone gets out of bed alone, and falls
VIDEO_WITH_CARER = Path(__file__).with_name("bedroom_with_carer.mp4")  # they get out with a carer beside them
