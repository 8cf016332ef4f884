"""Results, on standard output or in a file."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

from logipar.files import write_text


def emit(text: str, out: Path | None) -> None:
    """Write to the file, or to standard output if there is none."""
    if out is None:
        sys.stdout.write(text)
    else:
        write_text(out, text)


def print_json(answer: Any) -> None:
    print(json.dumps(answer, default=dataclasses.asdict, indent=2))
