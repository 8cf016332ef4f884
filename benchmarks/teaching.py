"""Learning on top of the starter, on real footage. Run: python -m benchmarks.teaching [PART...]"""

import torch

from benchmarks.common import hide_warnings, machine, parts_parser
from benchmarks.folds import CACHE
from benchmarks.teaching_parts.cached_backbone import cached_backbone
from benchmarks.teaching_parts.commands import commands
from benchmarks.teaching_parts.fusion import fusion
from benchmarks.teaching_parts.new_facts import new_facts
from benchmarks.teaching_parts.states import urfall


def main() -> None:
    parts = {part.__name__: part for part in (urfall, new_facts, fusion, commands)}
    arguments = parts_parser(__doc__, parts).parse_args()
    hide_warnings()
    torch.set_num_threads(1)
    print(machine())
    with cached_backbone(CACHE / "backbone"):
        for name in arguments.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
