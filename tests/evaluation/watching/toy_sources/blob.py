"""A source that gives marks: it takes the white part of a picture for a person."""

import numpy as np

from logipar.perception.source import Mark, Readings


def load(settings, context):
    return BlobSource()


class BlobSource:
    kind = "blob"
    facts = ("someone", "lying", "too_dark")
    look_backs = ()
    warm_up_seconds = 0.0
    reads_zones = True

    def open(self, room):
        return BlobReader()

    def saliency(self, frame, fact):
        return None

    def settings(self):
        return {}

    def save(self, folder):
        pass

    def fingerprint(self):
        return []


class BlobReader:
    def read(self, moments):
        legible = np.array([[is_lit(frame) for frame in frames.views] for frames in moments])
        marks = [[self.marks(frame) for frame in frames.views] for frames in moments]
        values = []
        for is_legible, by_view in zip(legible, marks, strict=True):
            labels = [mark.label for view in by_view for mark in view]
            values.append([bool(labels), "lying" in labels, 0] if is_legible.any() else [np.nan, np.nan, 1])
        shares = np.full((*legible.shape, 3), 1 / legible.shape[1])
        return Readings(np.array(values, dtype=float), shares, legible, marks)

    def marks(self, frame):
        if frame is None:
            return []
        rows, columns = np.nonzero(frame.resized((8, 8)).min(axis=2) > 200)
        if not len(rows):
            return []
        box = (columns.min() / 8, rows.min() / 8, (columns.max() + 1) / 8, (rows.max() + 1) / 8)
        label = "lying" if np.ptp(columns) > np.ptp(rows) else "upright"
        return [Mark(box, label, True, [(box[:2], box[2:])])]


def is_lit(frame):
    return frame is not None and frame.resized((8, 8)).mean() > 10
