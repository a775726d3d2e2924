import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from ifreward.metrics.probability import Auc, brier, calibration_error, calibration_parts


@pytest.mark.parametrize("seed", range(5))
def test_against_scikit_learn_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.integers(0, 21, 300) / 20
    labels, weights = rng.random(300) < probabilities**2, rng.integers(0, 4, (300, 3)).astype(float)
    expected = [roc_auc_score(labels, probabilities, sample_weight=each) for each in weights.T]
    assert Auc(probabilities, labels)(weights) == pytest.approx(expected)

    totals = calibration_parts(probabilities, labels).sum(axis=0)
    assert brier(totals) == pytest.approx(brier_score_loss(labels, probabilities))
    bins = [np.minimum(np.floor(probabilities * 10), 9) == at for at in range(10)]
    gaps = [each.mean() * abs(probabilities[each].mean() - labels[each].mean()) for each in bins]
    assert calibration_error(totals) == pytest.approx(sum(gaps))


def test_auc_is_undefined_with_one_class():
    assert np.isnan(Auc(np.array([0.2, 0.9]), np.array([True, True]))(np.ones((2, 1)))).all()
