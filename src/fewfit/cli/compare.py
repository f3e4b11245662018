"""`fewfit compare`."""

from typing import TYPE_CHECKING, Any

from fewfit.cli import methods
from fewfit.cli.console import aligned, blamed_on, show, show_json, warn
from fewfit.cli.options import Classes, Data, Groups, Json, KeepLabels, Preprocess, Reading, Scale, Targets
from fewfit.cli.training import Balance, Covariates, Drop, NotDetected, read_training, with_targets

if TYPE_CHECKING:
    from fewfit.workflow.judging.comparison import Standing
    from fewfit.workflow.samples import Samples


def compare(
    data: Data,
    reading: Reading,
    target: Targets = None,
    groups: Groups = None,
    preprocess: Preprocess = None,
    scale: Scale = False,
    classes: Classes = None,
    keep_labels: KeepLabels = False,
    not_detected: NotDetected = None,
    covariates: Covariates = None,
    drop: Drop = None,
    balance: Balance = None,
    json: Json = False,
) -> None:
    """Rank every method on the same folds. It says which differences are within noise.

    \b
    Examples:
      fewfit compare spectra.csv --target fat
      fewfit compare spectra.csv --labels assays.csv --target fat --preprocess snv --json
    """
    from fewfit.report.wording import merits
    from fewfit.workflow.judging.comparison import rank

    training = read_training(
        data,
        reading,
        target,
        groups,
        classes,
        keep_labels,
        not_detected,
        json,
        covariates=covariates,
        drop=drop,
        balance=balance,
    )
    results = []
    for samples in training.sets:
        if samples.is_single_class:
            raise ValueError(
                f"{data}: {samples.target!r} is {samples.y[0]!r} for every sample; `compare` needs 2 classes"
            )
        models = {
            name: _model(name, samples, preprocess, scale, training.breaks)
            for name in methods.suitable(samples.has_classes)
        }
        with blamed_on(f"{data}: methods cannot be compared on {samples.target!r}"):
            standings, refusals = rank(models, samples)
        warn(*(f"{name} is left out: {reason}" for name, reason in refusals.items()))
        ranking = [
            {
                "method": each.method,
                **merits(each.score, samples),
                "within_noise_of_best": each.within_noise_of_best,
                "clearly_worse": each.clearly_worse,
            }
            for each in standings
        ]
        results.append({"target": samples.target, "ranking": ranking, "not_compared": refusals})
        if not json:
            _show(standings, samples)
    if json:
        show_json(with_targets(training.values, results))


def _model(name: str, samples: "Samples", preprocess: str | None, scale: bool, breaks: list[int]) -> Any:
    """The method, with whichever of the options apply to it."""
    scalable = "scale" in methods.build(name, samples.has_classes).get_params()
    treatments = None if name == methods.DEFAULT else preprocess
    return methods.build(
        name,
        samples.has_classes,
        preprocess=treatments,
        scale=scale and scalable,
        breaks=breaks,
        balanced=samples.balanced,
    )


def _show(standings: "list[Standing]", samples: "Samples") -> None:
    from fewfit.report import wording

    show("", f"Errors for {samples.target}, from {wording.validation_text(samples)}:")
    if samples.balanced:
        show("The classes were balanced so that each counts equally, and the methods are ranked by balanced accuracy.")
    show("", *aligned(wording.ranking_rows(standings, samples), left=(0, 3)))
    show("", wording.ranking_conclusion(standings, samples))
