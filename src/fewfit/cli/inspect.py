"""`fewfit inspect`."""

from pathlib import Path

from fewfit.cli.console import aligned, show, show_json
from fewfit.cli.options import Data, Json, Reading, Targets
from fewfit.modelfile import is_model_file


def inspect(data: Data, reading: Reading, target: Targets = None, json: Json = False) -> None:
    """Show how a file is read: its samples, features and other columns; or describe a model file.

    \b
    Examples:
      fewfit inspect spectra.csv
      fewfit inspect spectra.csv --labels assays.xlsx --json
      fewfit inspect fat.fewfit
    """
    if is_model_file(data):
        _inspect_model(data, json)
        return
    from fewfit.workflow.description import column_summaries, overview, table_values

    table = reading.read(data, target or ())
    if json:
        show_json(table_values(table))
        return
    show(*aligned(overview(table), left=(0, 1)))
    if summaries := column_summaries(table):
        show("", *aligned([("Other columns", "Filled", "Holds"), *summaries], left=(0, 2)))


def _inspect_model(path: Path, json: bool) -> None:
    from fewfit.modelfile.archive import origin
    from fewfit.report.model import model_facts, model_values
    from fewfit.workflow.predictions import load_calibration
    from fewfit.workflow.provenance import sha256

    calibration, (version, release) = load_calibration(path), origin(path)
    updatable = all(each.memory is not None for each in calibration.models.values()) and not calibration.covariates
    if json:
        about = {"file": str(path), "format": version, "written_by": release, "sha256": sha256(path)}
        show_json(about | model_values(calibration) | {"updatable": updatable})
        return
    file = f"{path}: a model of format {version}, written by fewfit {release}; {path.stat().st_size:,} bytes"
    use = "predicts, and can be updated" if updatable else "predict-only: it cannot be updated"
    show(*aligned([("File", file), ("SHA-256", sha256(path)), ("Use", use), *model_facts(calibration)], left=(0, 1)))
