"""Random changes to pictures that leave every fact true."""

import torch
from torch import Tensor
from torch.nn import functional

_VIEW_DROPOUT = 0.1
_BLANKED, _DEGRADED = 0.06, 0.06


def augmented(images: Tensor, *, mirror: bool) -> Tensor:
    """(moment, view, 3, height, width): each picture moved and tinted on its own, and never turned far."""
    flat = images.flatten(0, 1)
    count, _, height, width = flat.shape

    def spread(*shape: int) -> Tensor:
        return 2 * torch.rand(count, *shape, device=flat.device) - 1

    angle, zoom = 0.12 * spread(), (0.15 * spread()).exp()
    side = torch.where(spread() < 0, -1.0, 1.0) if mirror else 1.0
    cos, sin = zoom * angle.cos(), zoom * angle.sin()
    rows = [side * cos, -sin * height / width, 0.12 * spread(), side * sin * width / height, cos, 0.1 * spread()]
    grid = functional.affine_grid(torch.stack(rows, dim=1).view(count, 2, 3), list(flat.shape), align_corners=False)
    moved = functional.grid_sample(flat, grid, padding_mode="border", align_corners=False)
    grey = moved.mean(dim=1, keepdim=True)
    tinted = torch.lerp(grey, moved, 1 + 0.4 * spread(1, 1, 1)) * (1 + 0.15 * spread(3, 1, 1))
    return tinted.view_as(images)


def with_views_dropped(present: Tensor) -> Tensor:
    """(moment, view) with a few views hidden, never all, so that no fact leans on a camera that it does not need."""
    kept = present & (torch.rand(present.shape, device=present.device) > _VIEW_DROPOUT)
    return torch.where(kept.any(dim=1, keepdim=True), kept, present)


def with_views_spoiled(images: Tensor) -> tuple[Tensor, Tensor]:
    """Some pictures blurred, and a few left with nothing to see: covered, flat or smeared. Those are marked."""
    flat = images.flatten(0, 1).clone()
    draw, size = torch.rand(len(flat)), flat.shape[-2:]
    for index in (draw < _BLANKED + _DEGRADED).nonzero().flatten().tolist():
        picture, shrink, noise = flat[index, None], 1.5 + 1.5 * float(torch.rand(())), 0.04 * float(torch.rand(())) ** 3
        if draw[index] < 0.7 * _BLANKED:
            colour = torch.rand(1, 3 if torch.rand(()) < 0.5 else 1, 1, 1, device=flat.device)
            picture = colour * float(torch.rand(()))
        else:
            coarse = (
                (2, 2) if draw[index] < _BLANKED else (max(2, int(size[0] / shrink)), max(2, int(size[1] / shrink)))
            )
            picture = functional.interpolate(functional.adaptive_avg_pool2d(picture, coarse), size, mode="bilinear")
        flat[index] = picture[0] + noise * torch.randn_like(flat[index])
    return flat.view_as(images), (draw < _BLANKED).view(images.shape[:2]).to(images.device)
