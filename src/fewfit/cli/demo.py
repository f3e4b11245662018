"""`fewfit demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import aligned, show
from fewfit.cli.options import option

if TYPE_CHECKING:
    from fewfit.arrays import Indices
    from fewfit.io.table import Table

_N_LABELS = 10


def demo(
    files: Annotated[
        Path | None, option("--files", metavar="FOLDER", help="Also write the data here, to try the other commands on.")
    ] = None,
) -> None:
    """Select, fit and predict, on bundled spectra of meat.

    \b
    Examples:
      fewfit demo
      fewfit demo --files meat
    """
    import numpy as np

    import fewfit
    from fewfit.io.bundled import tecator

    meat = tecator()
    chosen = fewfit.select_samples(meat.X, _N_LABELS)
    if files:
        _write_files(files, meat, chosen)
    labelled, rest = meat.take(chosen), meat.take(np.delete(np.arange(len(meat.ids)), chosen))
    model = fewfit.FewShotRegressor().fit(labelled.X, labelled["fat"])
    predicted, (lower, upper), truth = model.predict(rest.X), model.predict_interval(rest.X).T, rest["fat"]
    examples = [
        [rest.ids[i], f"{predicted[i]:.1f}", f"{lower[i]:.1f} to {upper[i]:.1f}", f"{truth[i]:.1f}"] for i in range(5)
    ]
    rivals = {
        "fewfit's default model": predicted,
        "PLS, tuned on the same labels": fewfit.PLS().fit(labelled.X, labelled["fat"]).predict(rest.X),
        "predicting the mean": labelled["fat"].mean(),
    }
    errors = [[name, f"{np.sqrt(np.mean((values - truth) ** 2)):.2f}"] for name, values in rivals.items()]
    show(
        f"Predicting fat (%) in {len(meat.ids)} meat samples from near-infrared spectra.",
        "The data are Tecator's, recorded on a Tecator Infratec Food and Feed Analyzer.",
        "",
        f"1. Select the {_N_LABELS} samples most worth an assay:",
        *(f"   {', '.join(half)}" for half in np.array_split(labelled.ids, 2)),
        "",
        f"2. Fit the default model to those {_N_LABELS} labels.",
        "",
        f"3. Predict the other {len(rest.ids)}:",
        *(f"   {line}" for line in aligned([["id", "predicted", "90% interval", "assayed"], *examples])),
        "   ...",
        "",
        f"The intervals hold {np.mean((lower <= truth) & (truth <= upper)):.0%} of the assays. The errors (RMSE) are:",
        *(f"   {line}" for line in aligned(errors)),
        "",
        *_next_steps(files),
    )


def _write_files(folder: Path, meat: "Table", chosen: "Indices") -> None:
    """Write the spectra, the chosen samples' assays, everyone's assays, and the note that must go with them."""
    import pandas as pd

    from fewfit.io.bundled import tecator_note
    from fewfit.io.output import atomic_write, csv_text

    assays = meat.columns.set_axis(meat.ids).reset_index(names="id")
    texts = {
        "spectra.csv": csv_text(pd.DataFrame(meat.X, meat.ids, meat.features).reset_index(names="id")),
        "assays.csv": csv_text(assays.iloc[chosen]),
        "all-assays.csv": csv_text(assays),
        "tecator.txt": tecator_note(),
    }
    for name, text in texts.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
            raise ValueError(f"{folder / name}: the demo would overwrite this file; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        with atomic_write(folder / name) as file:
            file.write(text.encode())


def _next_steps(folder: Path | None) -> list[str]:
    if folder is None:
        return ["To try the commands on these data as files, run: fewfit demo --files meat"]
    return [
        f"The data are now in {folder}. In that folder, try:",
        f"   fewfit select spectra.csv -n {_N_LABELS}",
        "   fewfit fit spectra.csv --labels assays.csv --target fat -o fat.fewfit --report fat.html",
        "   fewfit predict fat.fewfit spectra.csv -o predictions.csv",
    ]
