"""Figures for a judge that gives probabilities. They pool all cells."""

import numpy as np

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
