"""The current format: every kind of record that a model file may hold, its fields, and the class that it becomes.

The names here are the file's own. Classes may move or be renamed; a change to a kind or a field needs a migration.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import fewfit
from fewfit.modelfile.tree import Record
from fewfit.predictor import (
    averaging,
    calibration,
    cautions,
    classes,
    covariates,
    explanation,
    gaps,
    history,
    inference,
    intervals,
    joined,
    memory,
    predictor,
    screen,
    steps,
    terms,
)
from fewfit.predictor.treatments import Treatment

RECORDS: dict[str, tuple[type, str]] = {
    "calibration": (calibration.Calibration, "models features used featurizer history"),
    "stage": (history.Stage, "action method release targets parent"),
    "learnt": (history.Learnt, "n_samples n_scans error n_tested fingerprints balanced"),
    "fingerprints": (history.Fingerprints, "n_features weights digits sums"),
    "target": (calibration.TargetModel, "predictor model"),
    "predictor": (
        predictor.Predictor,
        "terms offsets treatments intervals classes screen gaps root by_row floors ranges unskilled explainer",
    ),
    "joined": (joined.Joined, "parts order"),
    "adjusted": (covariates.Adjusted, "predictor covariates coefs offsets weight covariance floor"),
    "covariate": (covariates.Covariate, "name levels centres spread limits"),
    "kernel": (terms.Kernel, "rows sizes heights levels"),
    "root": (averaging.Root, "cushions lows highs"),
    "gaps": (gaps.Gaps, "means live curves deviations"),
    "familiarity": (screen.Familiarity, "limits rows held_out"),
    "memory": (memory.Memory, "X Y groups keys conditions rows n_forgotten"),
    "set aside": (cautions.SetAside, "row target label expected fault"),
    "term": (terms.Term, "steps weights centres coefs axes variances kernel"),
    "treatment": (Treatment, "name settings live"),
    "scale": (steps.Scale, "factors"),
    "logarithm": (steps.Logarithm, "floor cushion"),
    "centre": (steps.Centre, "live n_views"),
    "unit length": (steps.UnitLength, "floor"),
    "smooth": (steps.Smooth, "columns weights"),
    "derivatives": (steps.Derivatives, ""),
    "cut": (steps.Cut, "width starts"),
    "root shares": (steps.RootShares, "live"),
    "stitch": (steps.Stitch, "befores afters"),
    "stretch": (steps.Stretch, "directions"),
    "student": (intervals.Student, "freedom extra_variances"),
    "error spread": (intervals.ErrorSpread, "quantiles n_groups"),
    "posterior": (classes.Posterior, "names weights offsets sharpnesses priors trust"),
    "membership": (screen.Membership, "shares weights limit rows held_out"),
    "discriminant": (classes.Discriminant, "names weights offsets freedom"),
    "probit": (classes.Probit, "names"),
    "screen": (screen.Screen, "centre components variances limits rows held_out"),
    "explanation": (explanation.Explainer, "treatments firsts lasts means spreads"),
    "uncertainty": (inference.Uncertainty, "n_samples rank mean root residual_squares total_squares"),
}

_ALWAYS = "n_features_in_ feature_labels_ feature_names_in_"
_LINEAR = f"{_ALWAYS} coef_ intercept_"
_DEFAULT = f"{_ALWAYS} predictor_ n_samples_ spectra_ memory_"
_TRANSFORMER = f"{_ALWAYS} _sklearn_output_config"
# An "estimator" record has a public `name`, its `parameters`, and whichever of these attributes are `fitted`.
ESTIMATORS = {
    "FewShotRegressor": f"{_DEFAULT} target_shape_ set_aside_",
    "FewShotClassifier": f"{_DEFAULT} classes_",
    **dict.fromkeys(["PCR", "PLS", "CorrectedPCR"], f"{_LINEAR} n_components_ rmse_path_"),
    "Ridge": f"{_LINEAR} alpha_ alphas_ rmse_path_",
    "LeastSquares": f"{_LINEAR} rank_ uncertainty_",
    "SparsePCR": f"{_LINEAR} inclusion_ support_",
    "ProbitPCR": f"{_LINEAR} classes_ n_components_",
    "CorrectedPCA": f"{_TRANSFORMER} components_ expansion_ explained_variance_ explained_variance_ratio_ "
    "_offsets _known _tolerance _n_features_out",
    **dict.fromkeys(["SNV", "MSC", "SavitzkyGolay"], f"{_TRANSFORMER} mean_ live_ breaks_"),
    "OutlierScreen": f"{_ALWAYS} screen_",
}
_KINDS = {cls: kind for kind, (cls, _) in RECORDS.items()}


def to_records(model: object) -> Any:
    """The model as plain data. Whatever the schema does not know is left as it is, for the archive to refuse."""
    from sklearn.pipeline import Pipeline

    def convert(value: Any, inside: Callable[[Any], Any]) -> Any:
        name = type(value).__name__
        if kind := _KINDS.get(type(value)):
            return Record(kind, inside({field: getattr(value, field) for field in RECORDS[kind][1].split()}))
        if isinstance(value, Pipeline):  # The steps alone: a pipeline's `memory` names a folder of pickles.
            return Record("pipeline", {"steps": inside(list(value.steps))})
        if name in ESTIMATORS and type(value) is getattr(fewfit, name):
            fitted = {field: vars(value)[field] for field in ESTIMATORS[name].split() if field in vars(value)}
            return Record("estimator", inside({"name": name, "parameters": value.get_params(), "fitted": fitted}))
        return value

    return _walk(convert, {}, model)


def from_records(data: Any) -> Any:
    """The inverse of `to_records`."""
    return _walk(_build, {}, data)


def _build(record: Any, inside: Callable[[Any], Any]) -> Any:
    match record:
        case Record("estimator", {"name": name, "parameters": parameters, "fitted": fitted}) if name in ESTIMATORS:
            # A parameter that the file does not have yet gets its default.
            estimator = getattr(fewfit, name)(**parameters)
            vars(estimator).update(inside({key: fitted[key] for key in ESTIMATORS[name].split() if key in fitted}))
            return estimator
        case Record("pipeline", {"steps": pairs}):
            from sklearn.pipeline import Pipeline

            return Pipeline(inside(pairs))
        case Record("target", {"predictor": compiled, "model": model}):
            rows = model.fields.get("fitted", {}).get("memory_") if isinstance(model, Record) else None
            return calibration.TargetModel(inside(compiled), calibration.Deferred(partial(inside, model), inside(rows)))
        case Record(kind, fields) if kind in RECORDS:
            return RECORDS[kind][0](*inside([fields[name] for name in RECORDS[kind][1].split()]))
        case Record(kind, fields):
            raise ValueError(f"it holds a {str(fields.get('name', kind))[:40]!r}, which is no part of a fewfit model")
    return record


def _walk(convert: Callable[[Any, Callable[[Any], Any]], Any], done: dict[int, tuple[Any, Any]], value: Any) -> Any:
    """`convert` all that lists, tuples and dicts hold. What is held twice is converted once, and so stays shared."""
    inside = partial(_walk, convert, done)
    if type(value) in (list, tuple):
        return type(value)(map(inside, value))
    if type(value) is dict:
        return {key: inside(item) for key, item in value.items()}
    if id(value) not in done or done[id(value)][0] is not value:
        done[id(value)] = value, convert(value, inside)
    return done[id(value)][1]
