"""`fewfit select`."""

from pathlib import Path
from typing import Annotated

from fewfit.cli.console import blamed_on, tell, warn
from fewfit.cli.options import CsvOutput, Data, Reading, column_names
from fewfit.cli.output import check_outputs, write_csv
from fewfit.cli.parsing import option
from fewfit.cli.training import NotDetected
from fewfit.cli.update import read_for_update
from fewfit.report.text import counted


def select(
    data: Data,
    reading: Reading,
    n: Annotated[int, option("-n", metavar="N", least=1, help="How many samples to choose.")] = 10,
    target: Annotated[
        list[str] | None, option("--target", "-t", metavar="NAME", help="Rows with a value here are already labelled.")
    ] = None,
    labelled: Annotated[
        list[str] | None, option("--labelled", metavar="IDS", help="Ids that are already labelled, as in a1,a2.")
    ] = None,
    model: Annotated[
        Path | None, option("--model", metavar="FILE", help="Choose the scans that would best update this model.")
    ] = None,
    not_detected: NotDetected = None,
    output: CsvOutput = None,
) -> None:
    """Choose the samples most worth labelling, best first.

    \b
    Examples:
      fewfit select spectra.csv -n 10
      fewfit select spectra.csv -n 5 --labels assays.csv --target fat -o next.csv
      fewfit select second-instrument.csv -n 5 --model fat.fewfit
    """
    import pandas as pd

    from fewfit.selection import select_samples
    from fewfit.workflow.pool import already_labelled, sample_pool

    check_outputs([output], [data, reading.labels, model])
    if reading.labels and not target:
        raise ValueError(f"{reading.labels}: name the column that holds the labels with --target")
    calibration = None
    if model is None:
        table = reading.read(data, target or ())
    else:
        calibration, table = read_for_update(model, data, reading, target)
    pool = sample_pool(table, fewest=n, every_feature=model is not None)
    known, warnings = already_labelled(table, pool, column_names(table, target), labelled or (), not_detected or ())
    warn(*pool.warnings, *warnings)
    if n > len(pool.ids) - len(known):
        raise ValueError(f"{data}: {n} samples cannot be chosen from {len(pool.ids) - len(known)} unlabelled ones")
    with blamed_on(data):
        chosen = select_samples(pool.X, n, labelled=known, model=calibration)
    write_csv([pd.DataFrame({"id": pool.ids[chosen]})], output)
    already = f", of which {len(known):,} had a label already" * bool(len(known))
    tell(f"Chose {len(chosen)} of {counted(len(pool.ids), 'sample')}{already}.")
