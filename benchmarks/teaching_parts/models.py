"""Models that are taught as `train --from` teaches them, and their answers on footage that was read once."""

import numpy as np

from benchmarks.scoring import state_names
from logipar import Model
from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.model.observation import trained_fps
from logipar.model.rooms import rooms_by_moment
from logipar.perception.people import PeopleSource
from logipar.perception.people.vocabulary import FACT_NAMES
from logipar.perception.taught import TaughtSource
from logipar.perception.taught.facts import read_facts
from logipar.ruleset.posterior import winners
from logipar.training.base import starting_from
from logipar.training.pipeline import train
from logipar.training.request import Base, Request
from logipar.training.settings import RuleSettings
from logipar.training.teaching.footage import ReadFootage, read_evidence
from logipar.training.teaching.thinning import worth_reading

MOST_RULES = 12


def taught_model(starter: Model, training: Moments, *, looks: bool = True) -> Model:
    request = Request(rules=RuleSettings(max_rules=MOST_RULES), holdout=0.0, looks=looks)
    return train(training, starting_from(Base(starter, "starter"), training, request)).model


def moments_read_in_training(starter: Model, training: Moments) -> Moments:
    return training.take(worth_reading(training, trained_fps(starter)))


def footage_of(starter: Model, moments: Moments) -> ReadFootage:
    (source,) = starter.sources
    assert isinstance(source, PeopleSource)
    views = tuple(moments.views)
    return read_evidence(source, moments, views, rooms_by_moment(starter, moments, views), starter.rules)


def values_of(model: Model, moments: Moments, footage: ReadFootage) -> np.ndarray:
    """(moment, fact): what the model would observe in that footage."""
    supplied = dict(zip(FACT_NAMES, footage.people.T, strict=True))
    (source,) = model.sources
    if isinstance(source, TaughtSource):
        confidence, _ = read_facts(source.heads, footage.evidence)
        supplied |= dict(zip(source.heads.facts, confidence.T, strict=True))
    return fact_values(model.rules, moments, supplied)


def answers_from(model: Model, moments: Moments, footage: ReadFootage) -> np.ndarray:
    """The name of the winning state at each moment, untracked."""
    return state_names(model.rules, winners(model.rules, values_of(model, moments, footage)))
