"""`fewfit simulate`: the risk of plain and corrected PCR in the factor model."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, log10
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import aligned, show, show_json
from fewfit.cli.output import check_outputs, save_plot
from fewfit.cli.parsing import option

if TYPE_CHECKING:
    from fewfit.factor.model import FactorModel
    from fewfit.factor.table import Cell

_NAMES = {"pcr": "PCR", "smallest": "corrected", "bulk": "bulk"}
_KEY = (
    "corrected: Dicker and Foster's estimator. bulk: the general correction, CorrectedPCR's default.",
    "leading: their theorem's leading terms. theory: the same, mended. error: |empirical - theory| / empirical.",
)


def simulate(
    n: Annotated[list[int] | None, option("-n", help="Training samples; repeat for several.")] = None,
    d: Annotated[list[float] | None, option("-d", help="Features, up to 1e15; repeat for several.")] = None,
    theta: Annotated[float, option(help="The factor's effect on y.")] = 4.0,
    sigma2: Annotated[float, option(help="Variance of the noise in y.")] = 0.1,
    eta2: Annotated[float, option(help="Variance of the factor.")] = 4.0,
    gamma2: Annotated[float, option(help="Mean squared effect of the factor on a feature.")] = 0.25,
    tau2: Annotated[float, option(help="Variance of the noise in each feature.")] = 1.0,
    sets: Annotated[int | None, option(help="Training sets for each n and d; by default up to 10,000.")] = None,
    seed: Annotated[int, option(least=0, help="Seed of the random draws.")] = 0,
    plot: Annotated[Path | None, option(help="Draw risk against d, for the largest n, in this file.")] = None,
    json: Annotated[bool, option("--json", help="Print JSON.")] = False,
) -> None:
    """Simulate plain and corrected PCR in the factor model.

    By default this is Dicker and Foster's table, for n = 2, 4, 9 and 20 and d = 500 and 5000.

    \b
    Examples:
      fewfit simulate
      fewfit simulate -n 9 -d 1e9
      fewfit simulate -n 9 --plot risk.png
    """
    from fewfit.factor.model import FactorModel
    from fewfit.factor.simulation import enough_sets
    from fewfit.factor.table import risk_cells

    check_outputs([plot], [])
    counts = n or [2, 4, 9, 20]
    if fractional := [size for size in d or [] if size % 1 != 0]:
        raise ValueError(f"-d must be a whole number, not {fractional[0]}")
    models = [FactorModel(int(size), theta, sigma2, eta2, gamma2, tau2) for size in d or [500, 5000]]
    cells = [
        cell
        for model in models
        for count in counts
        for cell in risk_cells(model, count, min(enough_sets(count), 10_000) if sets is None else sets, seed)
    ]
    if json:
        show_json([cell._asdict() for cell in cells])
    else:
        show(*_lines(cells))
    if plot:
        _save_plot(plot, max(models, key=lambda model: model.d), max(counts))


def _lines(cells: Sequence["Cell"]) -> list[str]:
    notes = list(dict.fromkeys(cell.note for cell in cells if cell.note))
    rows = [["d", "n", "method", "empirical", "s.e.", "published", "leading", "theory", "published", "error", "note"]]
    for cell in cells:
        figures = [cell.empirical, cell.standard_error, cell.published]
        figures += [cell.leading_terms, cell.theory, cell.published_theory]
        rows.append(
            [
                *(f"{cell.d:,}", str(cell.n), _NAMES[cell.method]),
                *("" if isnan(figure) else f"{figure:.4f}" for figure in figures),
                "" if isnan(cell.relative_error) else f"{cell.relative_error:.1%}",
                f"[{notes.index(cell.note) + 1}]" if cell.note else "",
            ]
        )
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    floors = ", ".join(f"{risk:.4f} at d = {d:,}" for d, risk in {cell.d: cell.bayes_risk for cell in cells}.items())
    return [
        *aligned(list(zip(*filled, strict=True)), left=(2,)),
        "",
        f"Mean squared error on new samples. The best possible is {floors}.",
        *_KEY,
        *(f"[{number}] {note}" for number, note in enumerate(notes, 1)),
    ]


def _save_plot(path: Path, model: "FactorModel", n: int) -> None:
    from fewfit.report.risk import plot_risk_against_d

    models = [replace(model, d=round(10 ** (1 + step * (max(log10(model.d), 6) - 1) / 10))) for step in range(11)]
    save_plot(path, lambda ax: plot_risk_against_d(models, n, ax))
