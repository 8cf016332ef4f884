"""The network that is trained in torch is the one that the package runs in NumPy."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from logipar.perception.people.finder import overlap
from logipar.perception.people.person_head import Crop
from scripts.starter.network import Finder, PeopleNetwork, PersonHead, as_tensors
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def network():
    network = PeopleNetwork(Finder(), PersonHead())
    network.load_state_dict(load_file(ROOT / "logipar/model/starter/heads.safetensors"))
    return network.requires_grad_(False)


def features(*grid):
    return np.random.default_rng(0).normal(0, 1.5, (*grid, 384)).astype(np.float32)


@pytest.mark.parametrize("grid", [(22, 29), (3, 40), (1, 1)])
def test_the_finder_gives_the_same_patches(network, grid):
    found = network.detector().finder.patches(features(*grid))
    for values, (wanted,) in zip(found, network.finder(torch.from_numpy(features(*grid))[None]), strict=True):
        np.testing.assert_allclose(values, wanted, atol=0.01)


def test_the_person_head_gives_the_same_facts_and_joints(network):
    weights = np.random.default_rng(0).random((12, 20), dtype=np.float32).round()
    boxes = np.array([[[2, 1], [5, 10]], [[-3, 6], [25, 14]]], dtype=np.float32)
    crops = Crop.batch([Crop.around(features(12, 20), weights, box) for box in boxes])
    head = network.person_head
    summaries = head(as_tensors(crops))
    wanted = (*head.facts(summaries), head.joints_of(summaries, as_tensors(crops)))
    for values, wanted_values in zip(network.detector().person_head.postures(crops), wanted, strict=True):
        np.testing.assert_allclose(values, wanted_values, atol=0.01)


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_boxes_overlap_by_their_intersection_over_their_union(array):
    others = array([[[1.0, 1], [3, 3]], [[0, 0], [2, 2]], [[5, 5], [6, 6]]])
    assert overlap(others, array([[0.0, 0], [2, 2]])).tolist() == pytest.approx([1 / 7, 1, 0])
