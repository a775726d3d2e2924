"""Figures that pool a judge's probabilities, or its scores."""

import numpy as np

from ifreward.metrics.arrays import Ints
from ifreward.metrics.bootstrap import Bootstrap, Draws
from ifreward.metrics.probability import BINS, Auc, brier, calibration_error, calibration_parts
from ifreward.scoring.tally import Tally


def calibration_figures(tally: Tally, bootstrap: Bootstrap) -> dict[str, Draws]:
    cells = [
        (row, label, float(not label) if probability is None else probability)  # Missing is as wrong as can be.
        for row, (instruction, verdicts) in enumerate(tally.pairs)
        for response, probabilities in zip(instruction.responses, verdicts.probabilities or (), strict=False)
        for label, probability in zip(response.labels or (), probabilities, strict=False)
        if label is not None
    ]
    if not cells:
        return {}
    rows, labels, probabilities = map(np.array, zip(*cells, strict=True))
    totals = np.zeros((len(tally.pairs), 2 + BINS))
    np.add.at(totals, rows, calibration_parts(probabilities, labels))
    squared, binned = bootstrap.pooled(totals, [brier, calibration_error], bootstrap.everything)
    return {"auc": bootstrap.weighted(Auc(probabilities, labels), rows), "brier": squared, "calibration_error": binned}


def score_auc(tally: Tally, bootstrap: Bootstrap, rows: Ints) -> Draws:
    """How well scores tell the responses that follow everything from the rest, where each instruction has one."""
    cases = []
    for row in rows.tolist():
        instruction, verdicts = tally.pairs[row]
        labels, score = instruction.responses[0].labels or [None], verdicts.scores[0]
        if False in labels or None not in labels:
            good = False not in labels
            cases.append((row, good, (-np.inf if good else np.inf) if score is None else score))
    if not cases:
        return Draws(np.nan, np.empty(0), 0)
    known, goods, scores = map(np.array, zip(*cases, strict=True))
    return bootstrap.weighted(Auc(scores, goods), known)
