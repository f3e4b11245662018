"""`fewfit predict`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import tell, warn
from fewfit.cli.options import Coverage, CsvOutput, Data, Layout, Model
from fewfit.cli.output import check_outputs, write_csv
from fewfit.cli.parsing import option
from fewfit.report.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from fewfit.io.table import Table


def predict(
    model: Model,
    data: Data,
    reading: Layout,
    output: CsvOutput = None,
    coverage: Coverage = 0.9,
    labels: Annotated[
        Path | None, option("--labels", metavar="FILE", help="A sample sheet with the covariates.")
    ] = None,
    limits: Annotated[
        list[str] | None,
        option("--limits", metavar="LOW:HIGH", help="Decide pass, fail or retest; as in 175:215, :215 or fat=10:20."),
    ] = None,
    average: Annotated[bool, option("--average", help="Give one row for each sample's replicate scans.")] = False,
    distances: Annotated[bool, option("--distances", help="Add the distance behind each outlier flag.")] = False,
    probabilities: Annotated[bool, option("--probabilities", help="Add the probability of every class.")] = False,
) -> None:
    """Predict new samples, with an interval and any reason for caution.

    The CSV has the columns id, prediction, lower, upper, outlier and caution. A class has a probability, not limits.

    \b
    Examples:
      fewfit predict fat.fewfit new.csv
      fewfit predict fat.fewfit scans/ -o results.csv --coverage 0.95
      fewfit predict assay.fewfit tablets.csv --average --limits 175:215
    """
    from fewfit.workflow.predictions import load_calibration, predict_table, prediction_table, prepared
    from fewfit.workflow.specification import read_limits

    check_outputs([output], [model, data, labels])
    calibration = load_calibration(model)
    specification = read_limits(limits or (), calibration)
    predictors = [each.predictor for each in calibration.models.values()]
    if probabilities and all(predictor.classes is None for predictor in predictors):
        raise ValueError(f"--probabilities: {model} predicts amounts, and only classes have probabilities")
    if not all(predictor.is_complete for predictor in predictors):
        warn(f"{model}: what this estimator cannot give is left blank; `fewfit fit` adds intervals and outlier flags")

    def tables() -> "Iterator[Table]":
        told: set[str] = set()
        others = (*calibration.models, *(each.name for each in calibration.covariates))
        for block in reading.stream(data, others, calibration.featurizer, labels):
            table = prepared(calibration, block)
            warn(*(warning for warning in table.warnings if warning not in told))
            told.update(table.warnings)
            yield table

    def by_scan() -> "Iterator[pd.DataFrame]":
        for table in tables():
            results = predict_table(calibration, table, coverage, distances)
            yield prediction_table(results, table.ids, specification, distances, probabilities)

    def averaged() -> "Iterator[pd.DataFrame]":
        from fewfit.workflow.sample_results import by_sample, whole_table

        table = whole_table(tables())
        found = by_sample(predict_table(calibration, table, coverage, distances), table)
        if len(found.ids) == len(table.ids):
            warn("found no replicates to average; give a sample's scans one id, or name their column with --id")
        else:
            where = f", which are replicates since {' or '.join(found.reasons)}" if found.reasons else ""
            tell(f"Made {counted(len(found.ids), 'sample')} of {counted(len(table.ids), 'scan')}{where}")
        frame = prediction_table(found.results, found.ids, specification, distances, probabilities, found.doubts)
        yield frame.assign(**found.columns)

    _write(averaged() if average else by_scan(), output)


def _write(frames: "Iterator[pd.DataFrame]", output: Path | None) -> None:
    """Write the rows, and then sum up their cautions and decisions."""
    counts: Counter[str] = Counter()
    cautioned: Counter[str] = Counter()
    decided: Counter[str] = Counter()

    def tally(frame: "pd.DataFrame") -> "pd.DataFrame":
        blank = frame.iloc[:, 1].isna()
        counts.update(rows=len(frame), blank=int(blank.sum()))
        decided.update(frame.get("decision", ()))
        for caution, count in frame["caution"][~blank].value_counts().items():
            cautioned.update(dict.fromkeys(filter(None, caution.split("; ")), count))
        return frame

    write_csv(map(tally, frames), output)
    if counts["blank"]:
        warn(f"no prediction for {counted(counts['blank'], 'row')} with an empty scan or missing values")
    warn(*(f"{count:,} of {counted(counts['rows'], 'row')}: {caution}" for caution, count in cautioned.most_common()))
    if decided:
        tell("Decisions: " + ", ".join(f"{decided[each]:,} {each}" for each in ("pass", "fail", "retest")))
    if output:
        tell(f"Wrote {counted(counts['rows'], 'row')} to {output}")
