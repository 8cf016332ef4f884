"""The starter, on rooms that nothing was fitted on. Run: python -m benchmarks.starter [PART...] [--development]"""

import torch

from benchmarks.common import machine, parts_parser
from benchmarks.starter_parts import footage
from benchmarks.starter_parts.combinations import combinations
from benchmarks.starter_parts.facts import facts
from benchmarks.starter_parts.rendered import rendered_exits, rendered_falls, rendered_non_exits
from benchmarks.starter_parts.stills import ward_stills
from logipar import Model

_PARTS = (
    ward_stills,
    facts,
    footage.urfall,
    footage.le2i,
    footage.generated,
    footage.two_people,
    footage.still,
    footage.worse_cameras,
    footage.ceiling,
    footage.speed,
    footage.against_torch,
    rendered_exits,
    rendered_non_exits,
    rendered_falls,
    combinations,
)


def main() -> None:
    parts = {part.__name__: part for part in _PARTS}
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--development", action="store_true", help="only the data on which the design was chosen")
    parser.add_argument("--model", default="starter", help="a rebuilt starter's folder")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(machine())
    model = Model.load(arguments.model, device="cpu")
    for name in arguments.parts or parts:
        parts[name](model, development=arguments.development)


if __name__ == "__main__":
    main()
