"""The arguments and options that several commands share."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fewfit.cli.console import warn
from fewfit.cli.parsing import Argument, option

if TYPE_CHECKING:
    from fewfit.io.table import Table


Data = Annotated[Path, Argument("DATA", "a table, an instrument file, or a folder of files or images.")]
Model = Annotated[Path, Argument("MODEL", "a model file, as `fewfit fit` writes.")]
Coverage = Annotated[float, option(metavar="P", help="The share of true values that intervals hold.")]
Json = Annotated[bool, option("--json", help="Print the result as JSON.")]
CsvOutput = Annotated[
    Path | None, option("-o", "--output", metavar="FILE", help="Write the CSV here instead of printing it.")
]
Targets = Annotated[
    list[str] | None, option("--target", "-t", metavar="NAME", help="The column to predict; repeat it for several.")
]
Groups = Annotated[
    str | None,
    option("--groups", metavar="NAME", help="A column, such as the batch, whose rows are held out together."),
]
Classes = Annotated[
    bool | None, option("--classes/--numbers", help="Whether a numeric target's values are classes or amounts.")
]
KeepLabels = Annotated[bool, option("--keep-labels", help="Fit labels that look wrong, or like a missing code.")]
Preprocess = Annotated[
    str | None,
    option("--preprocess", metavar="STEPS", help="For classical methods: snv, msc, smooth, d1 or d2, as in snv,d1."),
]
Scale = Annotated[bool, option("--scale", help="For classical methods: scale each feature to unit variance.")]


@dataclass(frozen=True)
class Layout:
    """How a file is laid out, where that is not plain from the file, and which of its rows and columns to use."""

    id_column: Annotated[str | None, option("--id", metavar="NAME", help="The column of sample ids.")] = None
    missing: Annotated[list[str] | None, option("--missing", metavar="CODE", help="A code for a missing value.")] = None
    sheet: Annotated[str | None, option("--sheet", metavar="NAME", help="The sheet, variable or block to read.")] = None
    channel: Annotated[
        str | None, option("--channel", metavar="NAME", help="The quantity to read, where a scan has several.")
    ] = None
    transpose: Annotated[bool | None, option("--transpose/--no-transpose", help="Whether samples are columns.")] = None
    header_row: Annotated[int | None, option("--header-row", metavar="N", help="The header's row; 0 for none.")] = None
    separator: Annotated[
        str | None, option("--separator", metavar="MARK", help="What parts cells: comma, semicolon, tab, bar or space.")
    ] = None
    decimal: Annotated[str | None, option("--decimal", metavar="MARK", help="The decimal mark: . or ,")] = None
    features: Annotated[
        list[str] | None, option("--features", metavar="LIST", help="Names or ranges, as in 1100-1800,age.")
    ] = None
    exclude: Annotated[list[str] | None, option("--exclude", metavar="LIST", help="Columns to leave out.")] = None
    where: Annotated[list[str] | None, option("--where", metavar="NAME=VALUE", help="Use only these rows.")] = None

    def stream(
        self, path: Path, ignore: tuple[str, ...], featurizer: str | None, labels: Path | None = None
    ) -> "Iterator[Table]":
        """Successive blocks of the file's rows, whatever the columns to `ignore` hold."""
        from fewfit.io.read import stream_tables
        from fewfit.workflow.conditions import rows_where

        blocks = stream_tables(path, **self._options(), ignore=ignore, featurizer=featurizer, labels=labels)
        return rows_where(blocks, self.where or ())

    def _options(self, reserved: Sequence[str | None] = ()) -> dict[str, Any]:
        from fewfit.workflow.conditions import parsed

        options = {name: value for name, value in asdict(self).items() if value is not None}
        targets = [*filter(None, reserved), *dict(parsed(options.pop("where", ())))]
        return options | {"targets": _with_parts(targets), "exclude": _with_parts(options.get("exclude", ()))}


def _with_parts(names: Sequence[str]) -> list[str]:
    """A comma may part two names, or belong to one."""
    return [*names, *(part for name in names if "," in name for part in name.split(","))]


@dataclass(frozen=True)
class Reading(Layout):
    """A file's layout, with where its labels are and, for images, how to make features."""

    labels: Annotated[Path | None, option("--labels", metavar="FILE", help="Reference values, joined by id.")] = None
    featurizer: Annotated[
        str | None, option("--featurizer", metavar="NAME", help="For images: histogram, dinov2 or a model's folder.")
    ] = None

    def read(self, path: Path, reserved: Sequence[str | None] = ()) -> "Table":
        """Read `path`, keeping the `reserved` columns out of the features, and pass on the reader's warnings."""
        from fewfit.io.read import read_table
        from fewfit.workflow.conditions import rows_where

        (table,) = rows_where([read_table(path, **self._options(reserved))], self.where or ())
        warn(*table.warnings)
        column_names(table, self.exclude)  # Refuses a misspelt name, which would leave its column among the features.
        return table


def column_names(table: "Table", typed: Sequence[str] | None) -> list[str]:
    """The columns that an option names, as the table spells them. A comma parts names, unless a column's holds it."""
    from fewfit.io.table import plain

    whole = set(map(plain, table.columns))
    names = [part for name in typed or () for part in ([name] if plain(name) in whole else name.split(","))]
    return [table.column_name(name) for name in names]
