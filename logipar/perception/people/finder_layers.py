"""The names and shapes of the finder's weights."""

from logipar.perception.people.head_layers import HIDDEN, Shapes, layer_shapes
from logipar.perception.people.pretrained import WIDTH

DILATIONS = (1, 2, 4, 8)  # so a patch knows of those within 15 of it, and can tell a near person's whole box
OUTPUTS = (1, 1, 1, 1, 4)

FIRST = "finder.layers.0"
BLOCKS = {f"finder.layers.{number}": dilation for number, dilation in enumerate(DILATIONS, start=1)}
LAST_NORM = f"finder.layers.{len(DILATIONS) + 1}"
LAST = f"finder.layers.{len(DILATIONS) + 2}"
PLAIN = "finder.plain"

_KERNEL_SIDE = 3


def finder_shapes() -> Shapes:
    shapes = layer_shapes(FIRST, HIDDEN, WIDTH) | layer_shapes(PLAIN, 1, WIDTH)
    for block in BLOCKS:
        shapes |= layer_shapes(f"{block}.norm", HIDDEN)
        shapes |= layer_shapes(f"{block}.spread", HIDDEN, HIDDEN, _KERNEL_SIDE, _KERNEL_SIDE)
        shapes |= layer_shapes(f"{block}.mix", HIDDEN, HIDDEN)
    return shapes | layer_shapes(LAST_NORM, HIDDEN) | layer_shapes(LAST, sum(OUTPUTS), HIDDEN)
