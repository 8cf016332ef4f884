"""Random changes to pictures that leave every fact true."""

import torch
from torch import Tensor
from torch.nn import functional

_VIEW_DROPOUT = 0.1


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
