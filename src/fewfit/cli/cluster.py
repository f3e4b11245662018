"""`fewfit cluster`."""

from pathlib import Path
from typing import Annotated

from fewfit.cli.console import aligned, blamed_on, show, tell, warn
from fewfit.cli.options import CsvOutput, Data, Reading
from fewfit.cli.output import check_outputs, save_plot, write_csv
from fewfit.cli.parsing import option


def cluster(
    data: Data,
    reading: Reading,
    k: Annotated[int, option("-k", metavar="K", least=2, help="How many groups to find.")] = 2,
    components: Annotated[
        int | None, option("--components", metavar="N", help="Components to use; K by default.")
    ] = None,
    output: CsvOutput = None,
    plot: Annotated[
        Path | None, option("--plot", metavar="FILE", help="Draw the groups, as .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Sort unlabelled samples into groups. It says how alike each group's members are.

    \b
    Examples:
      fewfit cluster spectra.csv -k 3 --plot groups.png
      fewfit cluster photos/ -k 2 -o groups.csv
    """
    import numpy as np
    import pandas as pd

    from fewfit.validation.clustering import cluster_samples
    from fewfit.workflow.pool import sample_pool

    check_outputs([output, plot], [data, reading.labels])
    pool = sample_pool(reading.read(data), fewest=2 * k)
    warn(*pool.warnings)
    with blamed_on(data):
        found = cluster_samples(pool.X, k, components)
    if plot:
        from fewfit.report.sample_plots import plot_scores

        save_plot(plot, lambda ax: plot_scores(found.scores, found.groups + 1, target="Cluster", ax=ax))
    write_csv([pd.DataFrame({"id": pool.members.index, "cluster": found.groups[pool.members] + 1})], output)
    rows = [["Cluster", "Samples", "Similarity within", "Similarity to the rest"]]
    for group, size in enumerate(np.bincount(found.groups)):
        cosines = (found.within[group], found.between[group])
        rows.append(
            [str(group + 1), f"{size:,}", *("" if np.isnan(cosine) else f"{cosine:z.2f}" for cosine in cosines)]
        )
    (show if output else tell)(*aligned(rows))
