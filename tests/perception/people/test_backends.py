"""The back ends, held to float32 torch, and that to timm."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from logipar.errors import InputError
from logipar.perception.people import backends
from logipar.perception.people.backbone import Backbone, network_input
from logipar.perception.people.backends.converted import converted
from logipar.perception.people.backends.interface import Pass
from logipar.perception.people.backends.with_openvino import OpenVinoBackend
from logipar.perception.people.backends.with_torch import TorchBackend
from logipar.perception.people.pretrained import BACKBONE, WIDTH, pretrained_file
from tests.perception.test_batching import in_one_batch

TORCH_DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def with_torch(device="cpu", in_bfloat16=False):
    weights_file = pretrained_file(BACKBONE)
    return Backbone(weights_file, TorchBackend(weights_file, torch.device(device), in_bfloat16=in_bfloat16))


@pytest.fixture(scope="module")
def reference():
    return with_torch()


def fractal(size=(320, 240), left=-2.0):
    return network_input(Image.effect_mandelbrot(size, (left, -1, 1, 1), 50).convert("RGB"), 160)


def whole_and_then_in_part(backbone, size=(320, 240), stale_count=21):
    """The features after each."""
    encoding = backbone.encode(fractal(size))
    features = [encoding.features.copy()]
    for seed, left in enumerate((-1.8, -1.5)):  # the second reads what the first left in the cache
        order = np.random.default_rng(seed).permutation(encoding.features[..., 0].size)
        backbone.update(encoding, fractal(size, left), order.reshape(encoding.features.shape[:2]) < stale_count)
        features.append(encoding.features.copy())
    return np.array(features)


def assert_alike(found, wanted, *, in_bfloat16):
    if in_bfloat16:
        cosines = torch.cosine_similarity(torch.tensor(found), torch.tensor(wanted), dim=-1)
        assert cosines.mean() > 0.997 and cosines.min() > 0.9
    else:
        np.testing.assert_allclose(found, wanted, atol=3e-3)


@pytest.mark.slow
def test_the_reference_is_timms_dinov2(reference):
    import timm

    peer = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, dynamic_img_size=True).eval()
    pixels = (np.asarray(fractal()) / 255 - peer.pretrained_cfg["mean"]) / peer.pretrained_cfg["std"]
    with torch.no_grad():
        wanted = peer.forward_features(torch.tensor(pixels).float().movedim(-1, 0)[None])[0, 1:]
    encoding = reference.encode(fractal())
    np.testing.assert_allclose(encoding.features.reshape(wanted.shape), wanted, atol=3e-3)
    reference.update(encoding, fractal(), np.eye(*encoding.features.shape[:2], dtype=bool))
    np.testing.assert_allclose(encoding.features.reshape(wanted.shape), wanted, atol=3e-3)


@pytest.mark.slow
@pytest.mark.parametrize("needs_float32", [True, False])
def test_openvino_gives_the_references_features_to_several_threads_at_once(reference, needs_float32):
    backbone = Backbone.pretrained("cpu", needs_float32=needs_float32)
    cases = [((320, 240), 21), ((240, 320), 1), ((640, 360), 15), ((320, 240), 160)]
    with ThreadPoolExecutor(len(cases)) as pool:
        results = list(pool.map(lambda case: whole_and_then_in_part(backbone, *case), cases))
    for case, found in zip(cases, results, strict=True):
        assert_alike(found, whole_and_then_in_part(reference, *case), in_bfloat16=not needs_float32)


@pytest.mark.slow
@pytest.mark.parametrize("in_bfloat16", [False, True])
@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_a_batch_of_any_shapes_gives_what_the_reference_gives_for_each_alone(reference, device, in_bfloat16):
    is_stale = np.eye(11, 15, dtype=bool)

    def calls(backbone):
        encoding = backbone.encode(fractal())
        return [
            lambda: backbone.encode(fractal((640, 360))),
            lambda: backbone.update(encoding, fractal(left=-1.5), is_stale) or encoding,
            lambda: backbone.encode(fractal((100, 400))),
        ]

    backbone = with_torch(device, in_bfloat16)
    together = [future.result() for future in in_one_batch(calls(backbone))]
    alone = [call() for call in calls(reference)]
    for found, wanted in zip(together, alone, strict=True):
        assert_alike(found.features, wanted.features, in_bfloat16=in_bfloat16)
    backbone.update(together[1], fractal(), is_stale[::-1])
    reference.update(alone[1], fractal(), is_stale[::-1])
    assert_alike(together[1].features, alone[1].features, in_bfloat16=in_bfloat16)


@pytest.mark.slow
def test_a_pass_in_torch_never_reads_a_value_on_the_host():
    """The meta device has no values, so it refuses whatever would wait for one."""
    backend = TorchBackend(pretrained_file(BACKBONE), torch.device("meta"), in_bfloat16=True)
    passes = [Pass(np.zeros((count, WIDTH), np.float32), np.arange(count), backend.new_cache(30)) for count in (5, 9)]
    assert backend.through_layers(backend.batch_of(passes)).shape == (14, WIDTH)


@pytest.mark.slow
@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_gpu_that_torch_cannot_use_is_passed_over_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(backends, "_has_gpu", lambda: True)
    assert isinstance(backends.open_backend(pretrained_file(BACKBONE), "auto"), OpenVinoBackend)
    with pytest.raises(InputError, match="no GPU called cuda"):
        backends.open_backend(pretrained_file(BACKBONE), "cuda")


def test_importing_openvino_loads_none_of_its_telemetry():
    script = (
        "import sys, logipar.perception.people.backends.with_openvino\n"
        "print([name for name in sys.modules if name.startswith(('openvino_telemetry', 'openvino.tools'))])"
    )
    blocked = "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event))\n"
    assert subprocess.check_output([sys.executable, "-c", blocked + script], text=True) == "[]\n"


class Converter:
    count = 0

    def __call__(self):
        self.count += 1
        return b"some weights"


@pytest.mark.parametrize(
    ("damage", "recipe", "conversions"),
    [
        (lambda content: content, b"one", 1),
        (lambda content: content, b"another release", 2),
        (lambda content: content.replace(b"some", b"same"), b"one", 2),
        (lambda content: content[:5], b"one", 2),
        (lambda content: b"", b"one", 2),
    ],
)
def test_weights_are_converted_again_only_if_what_was_kept_will_not_do(tmp_path, damage, recipe, conversions):
    path = tmp_path / "converted"
    convert = Converter()
    converted(path, b"one", convert, bytes)
    path.write_bytes(damage(path.read_bytes()))
    assert [converted(path, recipe, convert, bytes) for _ in range(2)] == [b"some weights"] * 2
    assert convert.count == conversions


@pytest.mark.slow
def test_weights_that_were_converted_for_another_processor_are_converted_again(tmp_path):
    (tmp_path / BACKBONE.name).symlink_to(pretrained_file(BACKBONE))
    program = "from logipar.perception.people.backbone import Backbone; Backbone.pretrained('cpu', needs_float32=True)"
    for instructions in ("ALL", "SSE41"):
        environment = os.environ | {"LOGIPAR_WEIGHTS": str(tmp_path), "ONEDNN_MAX_CPU_ISA": instructions}
        subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert len(list(tmp_path.glob("*.openvino"))) == 1


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "weights").write_text("a file")
    assert converted(tmp_path / "weights/converted", b"one", Converter(), bytes) == b"some weights"
