"""`fewfit demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import aligned, show
from fewfit.cli.parsing import option

if TYPE_CHECKING:
    from fewfit.arrays import Array, Indices
    from fewfit.estimators.few_shot_regressor import FewShotRegressor
    from fewfit.io.table import Table

_N_LABELS, _N_CHECKS, _N_NEW_LABELS = 10, 30, 5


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
    labelled, rest = meat.take(chosen), meat.take(np.delete(np.arange(len(meat.ids)), chosen))
    model = fewfit.FewShotRegressor().fit(labelled.X, labelled["fat"])
    if files:
        _write_files(files, meat, chosen, model)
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


def _write_files(folder: Path, meat: "Table", chosen: "Indices", model: "FewShotRegressor") -> None:
    """Write the files of the manual's worked calibration, and the note that must go with them."""
    import numpy as np
    import pandas as pd

    from fewfit.io.bundled import tecator_note
    from fewfit.io.output import atomic_write, csv_text
    from fewfit.selection import select_samples

    def scans(X: "Array", ids: "Array") -> str:
        return csv_text(pd.DataFrame(X, ids, meat.features).reset_index(names="id"))

    assays = meat.columns.set_axis(meat.ids).reset_index(names="id")
    others = np.delete(np.arange(len(assays)), chosen)
    second = _on_a_simulated_instrument(meat.X[others])
    texts = {
        "spectra.csv": scans(meat.X, meat.ids),
        "assays.csv": csv_text(assays.iloc[chosen]),
        "checks.csv": csv_text(assays.iloc[others[:: len(others) // _N_CHECKS][:_N_CHECKS]]),
        "all-assays.csv": csv_text(assays),
        "simulated-second.csv": scans(second, meat.ids[others]),
        "second-assays.csv": csv_text(assays.iloc[others[select_samples(second, _N_NEW_LABELS, model=model)]]),
        "tecator.txt": tecator_note(),
    }
    for name, text in texts.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
            raise ValueError(f"{folder / name}: the demo would overwrite this file; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        with atomic_write(folder / name) as file:
            file.write(text.encode())


def _on_a_simulated_instrument(X: "Array") -> "Array":
    """The spectra, (n, d), with their axis out by a channel, 5% more gain and a bowed baseline."""
    import numpy as np

    shifted = X + np.gradient(X, axis=1, edge_order=2)
    return np.asarray(1.05 * shifted + 0.1 * np.linspace(-1, 1, X.shape[1]) ** 2).round(5)


def _next_steps(folder: Path | None) -> list[str]:
    if folder is None:
        return ["To try the commands on these data as files, run: fewfit demo --files meat"]
    return [
        f"The data are now in {folder}. In that folder, try:",
        f"   fewfit select spectra.csv -n {_N_LABELS}",
        "   fewfit fit spectra.csv --labels assays.csv --target fat -o fat.fewfit --report fat.html",
        "   fewfit validate fat.fewfit spectra.csv --labels checks.csv",
        "   fewfit predict fat.fewfit spectra.csv -o predictions.csv",
        "simulated-second.csv is no measurement: it is these spectra, altered to stand for a second instrument.",
        "   fewfit update fat.fewfit simulated-second.csv --labels second-assays.csv -o fat-second.fewfit",
    ]
