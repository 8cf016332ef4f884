"""Rules for a data set's own states, from its state labels alone."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.common import print_header, print_row
from benchmarks.folds import leave_out
from benchmarks.scoring import print_f1
from benchmarks.teaching_parts.black_boxes import black_box_answers
from benchmarks.teaching_parts.models import answers_from, footage_of, moments_read_in_training, taught_model
from benchmarks.teaching_parts.tables import urfall_table
from logipar import Model
from logipar.data.tables.moments import Moments, read_moments

_USES_LOOKS = {"Logi-PAR": True, "With `--no-looks`": False}


def urfall() -> None:
    starter = Model.load("starter")
    moments = read_moments(urfall_table())
    groups = sorted(set(moments.subject))
    print_header("UR Fall, macro-F1", *groups, "Pooled")
    _compare([leave_out(moments, group) for group in groups], starter)


def _compare(folds: Sequence[tuple[Moments, Moments]], starter: Model) -> None:
    """Each fold is the moments to train on, and one subject's to test on."""
    answers: dict[str, list[np.ndarray]] = defaultdict(list)
    rule_counts = defaultdict(list)
    for training, test in folds:
        test_footage = footage_of(starter, test)
        for name, looks in _USES_LOOKS.items():
            model = taught_model(starter, training, looks=looks)
            answers[name].append(answers_from(model, test, test_footage))
            rule_counts[name].append(len(model.rules.rules))
        read = moments_read_in_training(starter, training)
        for name, its_answers in black_box_answers(footage_of(starter, read), read.label, test_footage).items():
            answers[name].append(its_answers)
    for name, by_fold in answers.items():
        print_f1(name, [test.label for _, test in folds], by_fold)
        if name in rule_counts:
            print_row("Its rules", *rule_counts[name], "")
