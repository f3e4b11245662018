"""`fewfit fit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fewfit.cli import methods, study
from fewfit.cli.console import aligned, blamed_on, show, show_json, tell
from fewfit.cli.options import Classes, Data, Groups, Json, KeepLabels, Preprocess, Reading, Scale, Targets
from fewfit.cli.output import check_outputs
from fewfit.cli.parsing import option
from fewfit.cli.training import Balance, Covariates, Drop, NotDetected, Training, read_training, with_targets
from fewfit.progress import track

if TYPE_CHECKING:
    from fewfit.arrays import Array
    from fewfit.workflow.judging.shortcuts import Shortcut
    from fewfit.workflow.judging.verdict import Verdict
    from fewfit.workflow.samples import Samples


def fit(
    data: Data,
    reading: Reading,
    target: Targets = None,
    output: Annotated[Path | None, option("-o", "--output", metavar="FILE", help="Save the model here.")] = None,
    report: Annotated[Path | None, option("--report", metavar="FILE", help="Write a one-page HTML report.")] = None,
    method: Annotated[str, option(metavar="NAME", help=f"One of {', '.join(methods.METHODS)}.")] = methods.DEFAULT,
    groups: Groups = None,
    components: Annotated[int | None, option("--components", metavar="K", help="Fix the number of components.")] = None,
    preprocess: Preprocess = None,
    scale: Scale = False,
    classes: Classes = None,
    keep_labels: KeepLabels = False,
    not_detected: NotDetected = None,
    covariates: Covariates = None,
    drop: Drop = None,
    effects: study.EffectsFile = None,
    need: study.Need = None,
    positive: study.Positive = None,
    balance: Balance = None,
    false_alarm_rate: study.FalseAlarmRate = None,
    json: Json = False,
) -> None:
    """Fit a model, and say how far it can be trusted.

    \b
    Examples:
      fewfit fit spectra.csv --target fat -o fat.fewfit
      fewfit fit spectra.csv --labels assays.xlsx --target fat -o fat.fewfit --report fat.html
      fewfit fit spectra.csv --target fat --method pls --preprocess snv,d1 -o fat.fewfit
      fewfit fit counts.tsv --labels samples.csv --target disease --covariates age,sex --effects genes.csv
      fewfit fit photos/ -o rooms.fewfit
    """
    from fewfit.features.images import featurizer_name
    from fewfit.io.formats.images import is_image_folder
    from fewfit.modelfile.archive import save
    from fewfit.predictor.calibration import Calibration
    from fewfit.report.wording import verdict_values
    from fewfit.workflow.judging.together import held_out_together, sharing_axes
    from fewfit.workflow.judging.verdict import calibrate
    from fewfit.workflow.provenance import fit_history

    name = methods.method_name(method)
    check_outputs([output, report, effects], [data, reading.labels])
    classes = methods.METHODS[name].predicts_classes if classes is None else classes
    if false_alarm_rate is not None and not (0 < false_alarm_rate < 1 and name == methods.DEFAULT):
        raise ValueError("--false-alarm-rate takes a share between 0 and 1, such as 0.05, and the default method")
    training = read_training(
        data,
        reading,
        target,
        groups,
        classes,
        keep_labels,
        not_detected,
        json,
        name == methods.DEFAULT,
        covariates=covariates,
        drop=drop,
        balance=balance,
        all_genuine=false_alarm_rate is not None,
    )
    if false_alarm_rate is not None and not any(samples.has_classes for samples in training.sets):
        raise ValueError(
            f"{data}: --false-alarm-rate needs a target that is a class; if its numbers are, add --classes"
        )
    needs = study.needs(need, training.sets)
    settings: dict[str, Any] = {
        "preprocess": preprocess,
        "scale": scale,
        "components": components,
        "breaks": training.breaks,
        "keep_labels": keep_labels,
        "false_alarm_rate": false_alarm_rate,
    }
    sets = study.with_positive(training.sets, positive)
    if name != methods.DEFAULT or covariates or effects:
        _require_two_classes(sets, data)
    unfitted = [methods.build(name, samples.has_classes, balanced=samples.balanced, **settings) for samples in sets]
    unfitted = sharing_axes(unfitted, sets)
    known = {} if effects else held_out_together(unfitted, sets)
    verdicts: list[Verdict] = []
    for model, samples in track([*zip(unfitted, sets, strict=True)], "Fitting the targets"):
        with blamed_on(f"{data}: {name} cannot be fitted to {samples.target!r}"):
            verdict = calibrate(model, samples, bool(effects), known.get(samples.target))
        verdicts.append(
            replace(verdict, need=needs.get(samples.target), shortcuts=_shortcuts(model, verdict, training))
        )
    description = _description(name, settings, verdicts)
    if output:
        featurizer = featurizer_name(reading.featurizer) if is_image_folder(data) else None
        models = {verdict.samples.target: verdict.fitted for verdict in verdicts}
        history = fit_history(description, verdicts)
        save(Calibration(models, training.table.features, training.kept.features, featurizer, history), output)
    if json:
        show_json(with_targets(training.values | {"method": name}, [verdict_values(each) for each in verdicts]))
    else:
        show(f"Method    {description}")
        for verdict in verdicts:
            _show(verdict, training.table.features[training.kept.features])
    tell(f"Saved the model to {output}" if output else "The model was not saved; add -o FILE to keep it.")
    if effects:
        study.write_effects(effects, training, verdicts)
        tell(f"Wrote the features' effects to {effects}")
    if report:
        files = {"Data": data, "Labels": reading.labels, "Model": output, "Effects": effects}
        study.write_report(report, training, verdicts, description, reading, files)
        tell(f"Wrote the report to {report}")


def _require_two_classes(sets: "list[Samples]", data: Path) -> None:
    for samples in sets:
        if samples.is_single_class:
            raise ValueError(
                f"{data}: {samples.target!r} is {samples.y[0]!r} for every sample; --method, --covariates and "
                "--effects need 2 classes"
            )


def _shortcuts(model: Any, verdict: "Verdict", training: Training) -> "tuple[Shortcut, ...]":
    from fewfit.workflow.judging.shortcuts import find_shortcuts

    if (check := verdict.check) is None:
        return ()
    table, left_out = training.table, training.values["left_out"]
    features = table.features[training.kept.features]
    return tuple(find_shortcuts(model, verdict.samples, check.held_out, check.rival, features, table, left_out))


def _description(name: str, settings: dict[str, Any], verdicts: "list[Verdict]") -> str:
    parts = [f"{name}: {methods.METHODS[name].title}"]
    estimators = [verdict.estimator for verdict in verdicts]
    if "n_components" in estimators[0].get_params():
        parts.append("components: " + ", ".join(str(estimator.n_components_) for estimator in estimators))
    if settings["preprocess"]:
        parts.append(f"after {settings['preprocess']}")
    if settings["scale"]:
        parts.append("features scaled")
    return "; ".join(parts)


def _show(verdict: "Verdict", features: "Array") -> None:
    from fewfit.report import wording

    if summary := wording.summary_lines(verdict, features):
        show("", *summary)
    if confusion := wording.confusion_rows(verdict):
        show("", *aligned(confusion))
    show("", wording.headline(verdict), *wording.findings(verdict), *wording.cautions(verdict))
