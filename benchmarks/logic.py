"""Logic in training, beside DeepProbLog, KLay and an MLP. Run: python -m benchmarks.logic"""

import torch

from benchmarks.common import machine, parts_parser
from benchmarks.logic_parts.addition import addition, size
from benchmarks.logic_parts.clips import clip_labels
from benchmarks.logic_parts.learned import learned

_PARTS = {part.__name__: part for part in (addition, size, learned, clip_labels)}


def main() -> None:
    names = parts_parser(__doc__, _PARTS).parse_args().parts
    torch.set_num_threads(1)
    print(machine())
    for name in names or _PARTS:
        _PARTS[name]()


if __name__ == "__main__":
    main()
