import numpy as np
import pytest
from oracles import assert_close
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from spectra import intensities, mixtures

from fewfit import FewShotClassifier
from fewfit.io.bundled import tecator


@parametrize_with_checks([FewShotClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_beats_logistic_regression_on_real_spectra(rng):
    table = tecator()
    X, y = table.X, np.digitize(table["fat"].astype(float), [10, 25])
    scores = []
    for _ in range(8):
        train = np.concatenate([rng.choice(np.flatnonzero(y == label), 4, replace=False) for label in range(3)])
        test = np.setdiff1d(range(len(y)), train)
        for model in (FewShotClassifier(), make_pipeline(StandardScaler(), LogisticRegression())):
            model.fit(X[train], y[train])
            scores.append([1 - model.score(X[test], y[test]), log_loss(y[test], model.predict_proba(X[test]))])
    assert (np.mean(scores[::2], axis=0) < 0.7 * np.mean(scores[1::2], axis=0)).all()


@pytest.mark.parametrize("n_classes", [2, 30])
def test_one_example_a_class(rng, n_classes):
    centres, names = rng.normal(size=(n_classes, 400)), np.array([f"kind {k}" for k in range(n_classes)])
    model = FewShotClassifier().fit(centres + 0.5 * rng.normal(size=centres.shape), names)
    assert (model.predict(centres + 0.5 * rng.normal(size=centres.shape)) == names).all()


def test_a_class_between_two_others_is_found(rng):
    y = np.arange(300) % 3
    X = rng.normal(size=(300, 5)) + np.outer(y, [6, 0, 0, 0, 0])
    assert FewShotClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


def test_without_signal_the_probabilities_are_the_class_shares(rng):
    X, y = rng.normal(size=(1200, 5)), np.repeat([0, 1, 2], [850, 130, 20])
    probabilities = FewShotClassifier().fit(X[:1000], y).predict_proba(X[1000:])
    np.testing.assert_allclose(probabilities.mean(axis=0), [0.85, 0.13, 0.02], rtol=0.15)


def test_classes_that_a_feature_separates_exactly_or_not_at_all():
    y = np.arange(40) % 2
    assert FewShotClassifier().fit(y[:, None], y).predict_proba([[1]])[0, 1] > 0.999
    assert_close(FewShotClassifier().fit(np.ones((40, 3)), y).predict_proba([[1, 2, 3]]), [[0.5, 0.5]])


@pytest.mark.parametrize("make", [mixtures, intensities])
def test_class_names_and_replicates_change_nothing(rng, make):
    X, new, y = make(rng, 9)[0], make(rng, 4)[0], np.arange(9) % 3
    model = FewShotClassifier().fit(X, y)
    rows = rng.permutation([*range(9), 0, 0, 4])
    other = FewShotClassifier().fit(X[rows], np.array(["c", "b", "a"])[y[rows]], groups=rows)
    assert_close(other.predict_proba(new)[:, ::-1], model.predict_proba(new), 1e-6)


@pytest.mark.parametrize(("y", "classes"), [([2, 1, 2], [1, 2]), (["a", 1, "a"], ["1", "a"])])
def test_labels_held_as_objects(y, classes):
    assert FewShotClassifier().fit(np.eye(3), np.array(y, dtype=object)).classes_.tolist() == classes


@pytest.mark.parametrize(
    ("y", "message"),
    [(["a", "a", "a"], "only one class"), (["a", None, "b"], "row 1"), ([0.5, 1.5, 2.5], "must hold class labels")],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        FewShotClassifier().fit(np.eye(3), y)
