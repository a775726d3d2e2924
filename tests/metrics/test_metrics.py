from itertools import combinations
from random import Random
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, matthews_corrcoef

from ifreward.metrics.arrays import defined_mean
from ifreward.metrics.bootstrap import Bootstrap
from ifreward.metrics.elo import paper_elo
from ifreward.metrics.ranking import edge_tau, pair_accuracy
from ifreward.metrics.selection import advantage_signs, best_of_n
from ifreward.metrics.verification import mcc, negative_f1, positive_f1


@pytest.mark.parametrize(
    ("outcomes", "tau", "accuracy"),
    [((3, 1, 5), 2 / 6, 3 / 9), ((0, 2, 0), -1, 0), ((0, 0, 4), 0, 0), ((0, 0, 0), np.nan, np.nan)],
)
def test_ranking(outcomes, tau, accuracy):
    counts = np.array(outcomes, dtype=float)
    np.testing.assert_allclose([edge_tau(counts), pair_accuracy(counts)], [tau, accuracy])


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=12))
def test_verification_matches_scikit_learn(cells):
    labels, verdicts = zip(*cells, strict=True)
    confusion = np.bincount([2 * label + verdict for label, verdict in cells], minlength=4).astype(float)
    wanted = [
        *f1_score(labels, verdicts, labels=[0, 1], average=None, zero_division=np.nan),
        matthews_corrcoef(labels, verdicts) if len(set(labels)) > 1 else np.nan,
    ]
    np.testing.assert_allclose([negative_f1(confusion), positive_f1(confusion), mcc(confusion)], wanted, atol=1e-12)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1)), min_size=1, max_size=7), st.integers(1, 8))
def test_best_of_n_matches_every_draw(responses, n):
    draws = combinations(responses, min(n, len(responses)))
    slow = mean(mean(quality for score, quality in draw if score == max(draw)[0]) for draw in draws)
    assert best_of_n(*zip(*responses, strict=True), [n]) == [pytest.approx(slow)]


@given(st.lists(st.integers(0, 7), min_size=1, max_size=8), st.sampled_from([3, 7, 10, 1e12]))
def test_advantage_signs_match_exact_arithmetic(counts, total):
    exact = [np.sign(count * len(counts) - sum(counts)) for count in counts]
    assert advantage_signs([count / total for count in counts]) == exact


def test_elo_follows_the_games_and_keeps_the_total():
    ratings = paper_elo(4, [(2, 0), (0, 1), (2, 1)], Random(42))
    assert ratings[2] > ratings[0] > ratings[1]
    assert (ratings[3], sum(ratings)) == (1200, pytest.approx(4800))


def test_defined_mean():
    np.testing.assert_equal(defined_mean(np.array([[1, np.nan, 3], [np.nan] * 3])), [2, np.nan])


def test_resamples_stay_within_their_stratum_and_match_a_plain_loop():
    bootstrap = Bootstrap(["a"] * 4 + ["b"] * 8, seed=0)
    values = np.random.default_rng(0).random(12)
    assert bootstrap.weights.shape[1] >= 2000
    assert set(bootstrap.weights[:4].sum(axis=0)) == {4}
    (draws,) = bootstrap.means(values[:, None], bootstrap.everything, by_stratum=True)
    drawn = [np.repeat(values, weights) for weights in bootstrap.weights.T]
    slow = [(each[:4].mean() + each[4:].mean()) / 2 for each in drawn]
    np.testing.assert_allclose(draws.interval(), np.percentile(slow, [2.5, 97.5]))
