"""The starter's backbone on each back end. Run: python -m benchmarks.backbone [PART...]"""

import numpy as np
import torch
from PIL import Image

from benchmarks.common import data_folder, machine, parts_parser, print_header, print_row, seconds
from benchmarks.starter_parts.clips import filmed
from logipar.perception.people.backbone import Backbone, network_input
from logipar.perception.people.backends.interface import Pass
from logipar.perception.people.backends.with_torch import TorchBackend
from logipar.perception.people.pretrained import BACKBONE, WIDTH, pretrained_file

_PATCHES = 640
_CHANGED_PATCHES = 127  # about what someone who walks across the picture changes
_ROOM_COUNTS = (1, 8, 64)


def _picture() -> Image.Image:
    return network_input(filmed(data_folder() / "gmdcsa24/Subject 3/ADL/19.mp4")[0], _PATCHES)


def cpu() -> None:
    """One thread. The rows in float32 stand for a processor without bfloat16."""
    torch.set_num_threads(1)
    weights_file = pretrained_file(BACKBONE)
    on_cpu = torch.device("cpu")
    backbones = {
        "torch, float32": Backbone(weights_file, TorchBackend(weights_file, on_cpu, in_bfloat16=False)),
        "torch, bfloat16": Backbone(weights_file, TorchBackend(weights_file, on_cpu, in_bfloat16=True)),
        "OpenVINO, float32": Backbone.pretrained("cpu", needs_float32=True),
        "OpenVINO, as it is used": Backbone.pretrained("cpu"),
    }
    picture = _picture()
    reference = backbones["torch, float32"].encode(picture).features
    is_stale = np.arange(reference[..., 0].size).reshape(reference.shape[:2]) < _CHANGED_PATCHES
    print_header(
        "Back end", f"{is_stale.size} patches, ms", f"{_CHANGED_PATCHES} of them, ms", "Mean cosine to the first"
    )
    for name, backbone in backbones.items():
        encoding = backbone.encode(picture)
        cosine = torch.cosine_similarity(torch.tensor(encoding.features), torch.tensor(reference), dim=-1).mean()
        whole = seconds(backbone.encode, picture)
        part = seconds(backbone.update, encoding, picture, is_stale)
        print_row(name, f"{1000 * whole:.0f}", f"{1000 * part:.0f}", f"{cosine:.4f}")


def gpu() -> None:
    """Batches of rooms in bfloat16, beside timm's network. Both take their input from the host, and give it back."""
    if not torch.cuda.is_available():
        print("There is no GPU.")
        return
    import timm

    device = torch.device("cuda")
    backend = TorchBackend(pretrained_file(BACKBONE), device, in_bfloat16=True)
    peer = timm.create_model("vit_small_patch14_dinov2", dynamic_img_size=True).to(device, torch.bfloat16).eval()
    width, height = _picture().size
    token_count = 1 + width * height // peer.patch_embed.patch_size[0] ** 2

    def passes(rooms: int, count: int) -> list[Pass]:
        tokens = np.random.default_rng(0).standard_normal((count, WIDTH), dtype=np.float32)
        return [Pass(tokens, np.arange(count), backend.new_cache(token_count)) for _ in range(rooms)]

    @torch.no_grad()
    def run_peer(pixels: torch.Tensor) -> None:
        peer.forward_features(pixels.to(device, torch.bfloat16)).float().cpu()

    print_header(torch.cuda.get_device_name(), "Whole pictures, ms", f"{_CHANGED_PATCHES} patches each, ms", "timm, ms")
    for rooms in _ROOM_COUNTS:
        times = [seconds(backend.run, passes(rooms, count)) for count in (token_count, 1 + _CHANGED_PATCHES)]
        times.append(seconds(run_peer, torch.zeros(rooms, 3, height, width, dtype=torch.uint8)))
        print_row(f"{rooms} rooms", *(f"{1000 * each:.1f}" for each in times))


def main() -> None:
    parts = {part.__name__: part for part in (cpu, gpu)}
    names = parts_parser(__doc__, parts).parse_args().parts
    print(machine())
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main()
