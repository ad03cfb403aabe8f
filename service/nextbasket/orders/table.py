"""The cells of one file or sheet, under their column names."""

from dataclasses import dataclass, field, replace

import polars as pl

from nextbasket.orders.cells import clean_id, is_ruined
from nextbasket.orders.columns import Columns, columns_found
from nextbasket.orders.options import FileError


@dataclass(frozen=True)
class Table:
    source: str
    cells: pl.DataFrame
    first_row: int = 1  # as a spreadsheet would number it
    separator: str | None = None  # of a CSV file
    headerless: bool = False  # its columns are named by number
    exact: bool = False  # a history export in Parquet or JSON Lines, whose ids need no mending
    nested: tuple[str, ...] = ()  # the columns left out of `cells`, since their values are not plain
    origins: pl.Series | None = None  # each row's place in the file, where one row there became several
    _ids: dict[str, tuple[pl.Series, pl.Series]] = field(default_factory=dict, init=False)

    def with_cells(self, /, **columns: pl.Expr | pl.Series) -> "Table":
        return replace(self, cells=self.cells.with_columns(each.alias(name) for name, each in columns.items()))

    def take(self, rows: pl.Series) -> "Table":
        return replace(self, cells=self.cells[rows], origins=self.row_numbers(rows) - self.first_row)

    def row_numbers(self, rows: pl.Series) -> pl.Series:
        """As a spreadsheet would show them."""
        return (rows if self.origins is None else self.origins.gather(rows)).cast(pl.UInt32) + self.first_row

    @property
    def header(self) -> list[str]:
        return [*self.cells.columns, *self.nested]

    def describe_columns(self) -> str:
        nested = f" (lists, objects or bytes cannot be read, as in {', '.join(map(repr, self.nested[:10]))})"
        return columns_found(self.header) + (nested if self.nested else "")

    def refuse_nested(self, columns: Columns) -> None:
        """`columns` were chosen from the whole header. Passing over one that matters would misread the file."""
        for role in ("item", "user", "basket", "timestamp", "quantity", "status"):
            if columns.get(role) in self.nested:
                raise FileError(
                    f"{self.source}: the column {columns[role]!r} holds lists, objects or bytes; export a row for each "
                    f"item, with one value in that column, or name another with --{role}-column."
                )

    def ids(self, column: str) -> tuple[pl.Series, pl.Series]:
        """A column's ids, and which of them have lost digits."""
        if column not in self._ids:
            self._ids[column] = self._read_ids(column)
        return self._ids[column]

    def _read_ids(self, column: str) -> tuple[pl.Series, pl.Series]:
        values = self.cells.get_column(column)
        if self.exact:
            return values.replace("", None), pl.repeat(False, len(values), eager=True)
        read = (
            values.unique().to_frame("cell").with_columns(id=clean_id(pl.col("cell")), ruined=is_ruined(pl.col("cell")))
        )
        if values.dtype == pl.String and read["id"].equals(read["cell"]) and not read["ruined"].any():
            return values, pl.repeat(False, len(values), eager=True)
        read = values.to_frame("cell").join(read, on="cell", how="left", maintain_order="left")
        ruined = read["ruined"]
        if values.dtype.is_float():
            ruined |= values.fill_nan(None).abs() > 2.0 ** (53 if values.dtype == pl.Float64 else 24)
        return read["id"], ruined.fill_null(False)

    def filled_rows(self) -> pl.Series:
        """Whether each row holds data: empty rows do not, nor does a header repeated where files were joined."""
        empty = repeated = pl.Series([True]).new_from_index(0, self.cells.height)
        for values in self.cells.iter_columns():
            if not (empty.any() or repeated.any()):
                break
            text = values.cast(pl.String).str.strip_chars().str.strip_prefix("\ufeff").fill_null("")
            empty, repeated = empty & (text == ""), repeated & ((text == values.name) | (text == ""))
        return ~(empty | repeated)
