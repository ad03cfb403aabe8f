"""What a row's statuses, events and flags say of it. Any one of them is enough, and none is guessed."""

import re
from collections.abc import Callable

import polars as pl

from nextbasket.orders.cells import NO, YES, on_distinct, quoted, stated
from nextbasket.orders.column_names import STATUS_NAMES
from nextbasket.orders.column_words import concepts, named_like
from nextbasket.orders.columns import all_columns
from nextbasket.orders.options import FileError, ReadOptions
from nextbasket.orders.sources import Source
from nextbasket.platforms.statuses import Meaning, meaning
from nextbasket.platforms.words import squashed, words

_NEVER = r"^19(69|70)(\D|0101)|^\w+[-/. ]+\w+[-/., ]+19(69|70)\b"  # the time 0, in any zone
_NUMBER = re.compile(r"\W*\d[\d.,]*\W*")
_MOST_STATUSES = 40  # a column with more values holds something else
_SAMPLE_ROWS = 2_000
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2}")
_UNDONE = ("returned", "refunded", "voided")  # as in `returned_at`
# A yes or no under such a name may set the purchases apart, or may speak of the customer or the product.
_DOUBTFUL_FLAGS = {"purchased", "purchase", "bought", "converted", "valid", "deleted", "test", "fraud"}
_NOT_OF_AN_ORDER = ("customer", "product", "stock", "email")
_NO_PURCHASE = {Meaning.CANCELLED, Meaning.UNPAID, Meaning.BROWSING}


class Statuses:
    """The status columns of a source. Raises `FileError` for a value whose meaning is not known."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._given = {
            squashed(value) or value: given
            for values, given in (
                (options.purchase_status, Meaning.PURCHASE),
                (options.cancelled_status, Meaning.CANCELLED),
                (options.skip_status, Meaning.UNPAID),
            )
            for value in values
        }
        self.columns = self._find_columns()  # role: names
        self._meanings = {
            name: self._read(name, self._flag_meaning if role == "cancelled_flag" else self._meaning)
            for role, names in self.columns.items()
            for name in names
            if role != "cancelled_at"
        }
        if not source.layout.order_key:
            self._refuse_unnamed_status()
            self._refuse_doubtful_columns()

    def marks(self) -> dict[str, pl.Expr]:
        """`order_unpaid` is null where the row leaves the order's status to another row."""
        cells = self._source.table.cells

        def says(wanted: Meaning | None, *roles: str) -> pl.Expr:
            answers = [pl.lit(False)]
            for name in (name for role in roles for name in self.columns[role]):
                if values := [value for value, meant in self._meanings[name].items() if wanted in (meant, None)]:
                    answers.append(pl.lit(cells[name].cast(pl.String).is_in(values).fill_null(False)))
            return pl.any_horizontal(answers)

        def is_date(cell: pl.Expr) -> pl.Expr:
            return (stated(cell).str.contains("[1-9]") & ~stated(cell).str.contains(_NEVER)).fill_null(False)

        dates = (pl.lit(on_distinct(cells[name], is_date)).fill_null(False) for name in self.columns["cancelled_at"])
        line = says(Meaning.CANCELLED, "line_status", "cancelled_flag")
        order = pl.any_horizontal(says(Meaning.CANCELLED, "status"), *dates)
        return {
            "line_cancelled": line | order,
            "order_cancelled": order if "item" in self._source.columns else order | line,
            "unpaid": says(Meaning.UNPAID, "status", "line_status", "event", "cancelled_flag"),
            "order_unpaid": pl.when(says(None, "status")).then(says(Meaning.UNPAID, "status")),
            "returned": says(Meaning.CANCELLED, "event"),
            "browsed": says(Meaning.BROWSING, "event", "status", "line_status"),
        }

    def _find_columns(self) -> dict[str, list[str]]:
        free = self._source.unused
        found = {role: all_columns(free, names) for role, names in STATUS_NAMES.items()}
        for role, names in found.items():
            rest = [name for name in free if not any(name in taken for taken in found.values())]
            names += filter(_is_named_like_a_flag, rest) if role == "cancelled_flag" else named_like(role, rest)
        found = {role: list(filter(self._holds_statuses, names)) for role, names in found.items()}
        if named := self._source.columns.get("status"):
            found["status"].insert(0, named)
        if not found["status"] and not found["line_status"]:  # which would tell a part's refund from the whole's
            found["cancelled_flag"] += filter(_is_named_like_a_refunds_date, free)
        return found

    def _holds_statuses(self, name: str) -> bool:
        """`state` may be part of an address, and `type` a kind of product or of payment."""
        if concepts(name) not in (("state",), ("type",)):
            return True
        values = [value for value in self._values(name) if len(value) > 2][:_SAMPLE_ROWS]  # OK is Oklahoma
        known = list(filter(None, map(self._meaning, values)))
        return 2 * len(known) >= len(values) > 0 or not _NO_PURCHASE.isdisjoint(known)

    def _values(self, name: str) -> list[str]:
        distinct = self._source.table.cells[name].unique().cast(pl.String).to_frame("value")
        value = pl.col("value")
        return distinct.filter(stated(value).is_not_null(), stated(value) != name)["value"].sort().to_list()

    def _meaning(self, value: str) -> Meaning | None:
        return self._given.get(squashed(value) or value) or meaning(value)

    def _flag_meaning(self, value: str) -> Meaning | None:
        key = squashed(value)
        if key in self._given:
            return self._given[key]
        if _DATE.match(value):
            return Meaning.PURCHASE if re.match(_NEVER, value) or value.startswith("0000") else Meaning.CANCELLED
        if _NUMBER.fullmatch(value):  # any number but 1 is a sum of money, which may be a part of the whole
            return Meaning.CANCELLED if re.fullmatch(r"\s*1([.,]0)?\s*", value) else Meaning.PURCHASE
        if key in YES or (meaning(value) is Meaning.CANCELLED and not key.startswith("cancel")):
            return Meaning.CANCELLED
        return Meaning.PURCHASE if key in NO or meaning(value) else None  # a cancelled refund is none

    def _read(self, name: str, meaning_of: Callable[[str], Meaning | None]) -> dict[str, Meaning]:
        values = self._values(name)
        if len(values) == 1 and values[0].isdigit() and not meaning_of(values[0]):  # a code that sets no row apart
            return {values[0]: Meaning.PURCHASE}
        meanings = {value: meaning_of(value) for value in values}
        if unknown := [value for value, meant in meanings.items() if meant is None]:
            raise FileError(
                f"{self._source.table.source}: the column {name!r} has values whose meaning is not known: "
                f"{quoted(unknown)}. Name each with --purchase-status {unknown[0][:60]!r}, with --cancelled-status "
                "if it is cancelled or refunded, or with --skip-status if it is no purchase for another reason. "
                f"If the column says nothing of that, use --ignore-column {name!r}."
            )
        return {value: meant for value, meant in meanings.items() if meant}

    def _refuse_unnamed_status(self) -> None:
        """A column of any name that has purchases beside cancellations or views is a status."""
        taken = {name for names in self.columns.values() for name in names}
        for name in self._source.unused:
            cells = self._source.table.cells[name]
            if name in taken or cells.dtype.is_numeric() or cells.head(_SAMPLE_ROWS).n_unique() > _MOST_STATUSES:
                continue
            values = self._values(name)
            known = list(filter(None, map(self._meaning, values[:_MOST_STATUSES])))
            mixed = Meaning.PURCHASE in known or len(set(known)) > 1 or "status" in concepts(name)
            if mixed and not _NO_PURCHASE.isdisjoint(known) and 3 * len(known) >= len(values):
                raise FileError(
                    f"{self._source.table.source}: the column {name!r} looks like a status, with {quoted(values)}; "
                    f"use --status-column {name!r}, or --ignore-column {name!r} if it is none."
                )

    def _refuse_doubtful_columns(self) -> None:
        """Their names say that they may hold a status, though none of their values is known for one."""
        taken = {name for names in self.columns.values() for name in names}
        for name in (name for name in self._source.unused if name not in taken):
            name_words = set(concepts(name)) - {"was", "has", "flag", "order"}
            is_flag = len(name_words) == 1 and name_words <= _DOUBTFUL_FLAGS
            is_foreign_status = "status" in name_words and not (name.isascii() and "status" in squashed(name))
            if (
                not (is_flag or is_foreign_status)
                or not 1 < self._source.table.cells[name].n_unique() <= _MOST_STATUSES
            ):
                continue
            values = self._values(name)
            answers = all(squashed(value) in (*YES, *NO) for value in values)
            if values and (answers if is_flag else not taken and name_words.isdisjoint(_NOT_OF_AN_ORDER)):
                raise FileError(
                    f"{self._source.table.source}: the column {name!r} may say which rows are purchases, with "
                    f"{quoted(values)}. If so, use --status-column {name!r} and name each value with "
                    f"--purchase-status or --skip-status; if not, use --ignore-column {name!r}."
                )


def _is_named_like_a_refunds_date(name: str) -> bool:
    first, *rest = words(name) or [""]
    return first in _UNDONE and rest in (["at"], ["on"], ["date"])


def _is_named_like_a_flag(name: str) -> bool:
    """Such as `Annulé` or `is_void`."""
    name_words = (word for word in words(name) if word not in ("is", "was", "flag"))
    return meaning(" ".join(name_words)) is Meaning.CANCELLED and "by" not in words(name)
