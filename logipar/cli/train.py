"""The `train` command."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from logipar.cli import options
from logipar.cli.runs import checkpoint_folder, new_run
from logipar.cli.saving import after_saving, new_model_folder
from logipar.cli.text_tables import roles_table
from logipar.errors import InputError
from logipar.files import model_path, require_unused, require_writable
from logipar.progress import log

if TYPE_CHECKING:
    from logipar.training.request import Base

_IMAGE_SIZE = r"([1-9]\d{0,3})x([1-9]\d{0,3})"
_CLASS_WEIGHT_SCHEMES = ("none", "sqrt", "balanced")


def train(
    data: options.DataPath,
    out: options.OutFolder = None,
    label: options.Label = None,
    column: options.Columns = None,
    ignore: options.Ignored = None,
    alarm: Annotated[list[str] | None, Option(metavar="LABEL", help="Mark this state as an alarm. Repeatable.")] = None,
    rules: Annotated[Path | None, Option(metavar="FILE", help="Start from these rules; locked ones stay.")] = None,
    properties: options.Properties = None,
    max_rules: Annotated[int | None, Option(help="The most rules. Default: as many as pay.")] = None,
    max_literals: Annotated[int, Option(help="The most literals in one rule.")] = 6,
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="HOW", help="none, sqrt, balanced, or LABEL=W for each state. Default: sqrt with cameras."),
    ] = None,
    holdout: Annotated[
        float | None,
        Option(help="The share of subjects, sequences or rows to score on. Default: 0.25, or 0 if rules are kept."),
    ] = None,
    sizes: Annotated[bool, Option("--sizes", help="Also score every smaller size of rule set, and plot it.")] = False,
    stability: Annotated[int, Option(metavar="N", min=0, help="Also learn N times from resamples, and compare.")] = 0,
    preset: Annotated[str, Option(help="default, or paper for the method as published.")] = "default",
    backbone: Annotated[str | None, Option(help="A timm model. Default: resnet18.a1_in1k, or Swin-B on a GPU.")] = None,
    pretrained: Annotated[bool, Option(help="Start from the backbone's published weights.")] = True,
    image_size: Annotated[str | None, Option(metavar="HxW", help="Default: 120x160, or the backbone's own.")] = None,
    steps: Annotated[int | None, Option(help="Gradient steps on perception. Default: 400, or 2000 on a GPU.")] = None,
    batch_size: Annotated[int | None, Option(help="Moments in a step. Default: 16, or 32 on a GPU.")] = None,
    learning_rate: Annotated[float | None, Option(help="Perception's highest learning rate.")] = None,
    mirror: Annotated[bool, Option(help="Mirror pictures in training. Turn off if left and right matter.")] = True,
    use_time: Annotated[bool, Option("--time/--no-time", help="Use movement, window facts and tracking.")] = True,
    window: Annotated[
        list[float] | None,
        Option(metavar="SECONDS", min=0, help="A length for window facts. Repeatable. Default: from the table."),
    ] = None,
    cache_gb: Annotated[float, Option(min=0, help="The most disk for decoded pictures; others are decoded anew.")] = 20,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run of the same command.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in --out.")] = False,
    fps: options.Fps = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    subject: options.Subject = None,
    kind: options.Kinds = None,
    timezone: options.Timezone = None,
    base_path: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Keep this model's facts, and learn on top of them.")
    ] = None,
    keep_rules: Annotated[
        bool | None,
        Option(
            "--keep-rules/--no-keep-rules",
            help="With --from, only correct its rules. Default: if the labels are its states, or answer its alarms.",
        ),
    ] = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    about: Annotated[
        list[str] | None,
        Option(metavar="FACT=REGION", help="With --from, where a new fact shows: person, room, or top-left and so on."),
    ] = None,
    looks: Annotated[bool, Option(help="With --from, also learn how each state looks, as a fact.")] = True,
    swap_parts: Annotated[
        bool,
        Option("--swap-parts", help="Swap parts of pictures in training, so that each fact needs its own evidence."),
    ] = False,
) -> None:
    """Learn rules from cameras or a table, and save the model."""
    from logipar import RuleSet, symbolic
    from logipar.cli.summary import SIZES_PLOT, SIZES_TABLE, training_summary
    from logipar.data.tables.moments import read_moments
    from logipar.model.observation import trained_fps
    from logipar.model.rooms import with_default_zones, with_rotations
    from logipar.model.storage import MANIFEST_FILE, MODEL_FILES, PROPERTIES_FILE, write_model
    from logipar.perception.readers import reads_zones
    from logipar.symbolic.queries.properties import save_properties
    from logipar.training import pipeline
    from logipar.training.base import starting_from
    from logipar.training.request import Request, run_text
    from logipar.training.settings import CameraSettings, RuleSettings
    from logipar.training.vision.checkpoint import Checkpoint
    from logipar.training.vision.distributed import is_first_process

    if base_path is None and (keep_rules is not None or zones or about or not looks):
        raise InputError("--keep-rules, --zones, --about and --no-looks need a model to start from. Give --from.")
    base = _load_base(base_path, device) if base_path else None
    request = Request(
        rules=RuleSettings(max_rules=max_rules, max_literals=max_literals, preset=preset, seed=seed, device=device),
        cameras=CameraSettings(
            backbone=backbone,
            pretrained=pretrained,
            size=_parse_image_size(image_size),
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            mirror=mirror,
            swap_parts=swap_parts,
            cache_gb=cache_gb,
        ),
        given=RuleSet.load(rules) if rules else None,
        alarms=alarm or (),
        class_weight=_parse_class_weight(class_weight),
        use_time=use_time,
        fps=fps,
        windows=window or None,
        about=options.named_values("--about", about or []),
        looks=looks,
        properties=symbolic.load_properties(properties) if properties else (),
    )
    moments = read_moments(
        data,
        label=label,
        columns=column or (),
        ignore=ignore or (),
        subject=subject,
        kinds=options.named_values("--kind", kind or []),
        timezone=timezone,
        finds_subject=True,
        usual_features=list(base.model.rules.columns) if base else (),
        reads_zones=base is not None and reads_zones(base.model.sources),
        fps=trained_fps(base.model) if base and fps is None else fps,
    )
    moments = with_rotations(moments, options.rotations(rotate))
    if not is_first_process():
        log.setLevel(logging.ERROR)
    log.info("%s\n", roles_table(moments))
    if base:
        moments = with_default_zones(base.model, moments, zones) if zones else moments
        request = starting_from(base, moments, request, keep_rules=keep_rules)
    if holdout is not None:
        request = replace(request, holdout=holdout)
    if stability and request.keeps_rules:
        raise InputError("--stability is for rules that are learned anew. Leave it out, or give --no-keep-rules.")

    folder = out or new_run(_run_name(data), resume=resume)
    is_replaced = overwrite and (folder / MANIFEST_FILE).exists()
    replaced_files = (*MODEL_FILES, SIZES_TABLE, SIZES_PLOT) if is_replaced else ()
    _check_folder(folder, replacing=replaced_files, resume=resume)
    is_own_file = properties is not None and properties.resolve() == (folder / PROPERTIES_FILE).resolve()
    checkpoint = Checkpoint(checkpoint_folder(folder), run_text(moments, request) if moments.views else "")
    try:
        trained = pipeline.train(moments, request, checkpoint)
        if not is_first_process():
            return
        with new_model_folder(folder, replacing=replaced_files) as draft:
            write_model(trained.model, draft)
            if request.properties and not is_own_file:
                save_properties(request.properties, draft / PROPERTIES_FILE)
    except KeyboardInterrupt:
        if checkpoint_folder(folder).exists():
            log.info("\nThe work so far is in %s. Repeat the command with --resume.", checkpoint_folder(folder))
        raise

    with after_saving(folder):
        checkpoint.discard()
        sizes_folder = folder if sizes else None
        summary = training_summary(trained, moments, request, sizes_folder=sizes_folder, resamples=stability)
        print(summary.text)
    other_files = f", with {SIZES_TABLE} and {SIZES_PLOT}" if sizes else ""
    log.info("\nThe model is in %s%s.", folder, other_files)
    if summary.lost_events:
        raise Exit(1)


def _load_base(path: Path, device: str) -> "Base":
    from logipar import Model, symbolic
    from logipar.model.storage import MANIFEST_FILE, PROPERTIES_FILE
    from logipar.training.request import Base

    model = Model.load(path, device=device)
    if path.is_file() and (path.parent / MANIFEST_FILE).exists():
        log.warning("%s has only rules. To keep that model's cameras and properties too, give its folder.", path)
    own_properties = model_path(path) / PROPERTIES_FILE
    properties = symbolic.load_properties(own_properties) if own_properties.is_file() else ()
    return Base(model, path.resolve().name, properties)


def _run_name(data: Path) -> str:
    """The table's name, or its folder's if the table is only called moments."""
    if data.stem == "moments":
        return data.resolve().parent.name
    return data.stem.lstrip(".")


def _check_folder(folder: Path, *, replacing: Collection[str], resume: bool) -> None:
    """Refuse a folder that the model cannot be saved in, before any time is spent on training."""
    from logipar.training.vision.checkpoint import IDENTITY_FILE

    if not replacing:
        require_unused(folder, "Choose a new folder; or if it is a model, replace it with --overwrite.")
    require_writable(folder, replacing=replacing)
    checkpoints = checkpoint_folder(folder)
    can_resume = resume and (checkpoints / IDENTITY_FILE).exists()
    if not can_resume:
        require_unused(checkpoints, "Go on with that run with --resume, or remove it.")
    if resume:
        message = "Resuming %s" if checkpoints.exists() else "No work on %s was saved, so it starts anew."
        log.info(message, folder)


def _parse_image_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(_IMAGE_SIZE, text)
    if not match:
        raise InputError(f"--image-size is {text!r}. Give height and width, as in 120x160.")
    height, width = match.groups()
    return int(height), int(width)


def _parse_class_weight(texts: list[str] | None) -> str | dict[str, float] | None:
    if not texts:
        return None
    if len(texts) == 1 and texts[0] in _CLASS_WEIGHT_SCHEMES:
        return texts[0]
    weights = {}
    try:
        for text in texts:
            label, weight = text.rsplit("=", 1)
            weights[label] = float(weight)
    except ValueError:
        raise InputError(
            "--class-weight takes none, sqrt or balanced, or LABEL=NUMBER for each label to weigh."
        ) from None
    return weights
