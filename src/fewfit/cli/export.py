"""`fewfit export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import blamed_on, tell
from fewfit.cli.options import Coverage, Model
from fewfit.cli.output import check_outputs, write_csv
from fewfit.cli.parsing import option

if TYPE_CHECKING:
    from fewfit.predictor.calibration import Calibration


def export(
    model: Model,
    output: Annotated[Path, option("-o", "--output", metavar="FILE", help="An .onnx, .csv or .fewfit file.")],
    coverage: Coverage = 0.9,
) -> None:
    """Write a model as ONNX, as coefficients if it is linear, or as a model file that can only predict.

    \b
    Examples:
      fewfit export fat.fewfit -o fat.onnx
      fewfit export fat-pls.fewfit -o coefficients.csv
      fewfit export fat.fewfit -o fat-for-the-plant.fewfit
    """
    from fewfit.workflow.predictions import load_calibration

    writers = {".onnx": _onnx, ".csv": _coefficients, ".xlsx": _coefficients, ".fewfit": _predict_only}
    if (write := writers.get(output.suffix.lower())) is None:
        raise ValueError(f"{output}: the name must end in one of {', '.join(writers)}, which says what to write")
    check_outputs([output], [model])
    calibration = load_calibration(model)
    with blamed_on(model):
        tell(f"Wrote {output}: {write(calibration, output, coverage)}")
    if calibration.featurizer and write is not _predict_only:
        tell(f"Its inputs are not images, but the features that {calibration.featurizer} makes of them.")


def _onnx(calibration: "Calibration", output: Path, coverage: float) -> str:
    import numpy as np

    from fewfit.io.output import atomic_write
    from fewfit.io.table import Table, text_array
    from fewfit.modelfile.export.onnx_file import onnx_model
    from fewfit.predictor.codes import CODES, where_a_code
    from fewfit.workflow.description import is_spectral

    used, usual = text_array(calibration.features[calibration.used]), calibration.usual_values
    codes = usual and {code: where_a_code(code, *usual) for code in map(float, CODES)}
    content, outputs = onnx_model(calibration, coverage, is_spectral(Table(np.zeros((0, 0)), used[:0], used)), codes)
    with atomic_write(output) as file:
        file.write(content)
    width = len(calibration.features) + len(calibration.covariates)
    return f"input X, float64 of shape (n, {width}); outputs {', '.join(outputs)}"


def _coefficients(calibration: "Calibration", output: Path, _: float) -> str:
    from fewfit.modelfile.export.coefficients import coefficient_table

    write_csv([coefficient_table(calibration)], output)
    has_classes = any(each.predictor.classes is not None for each in calibration.models.values())
    result = "a class's probit" if has_classes else "a prediction"
    return f"{result} is the intercept plus each feature times its coefficient. There are no intervals or cautions."


def _predict_only(calibration: "Calibration", output: Path, _: float) -> str:
    from fewfit.estimators.pipelines import without_memory
    from fewfit.modelfile.archive import save

    save(without_memory(calibration), output)
    return "it predicts as the original does, but cannot be updated."
