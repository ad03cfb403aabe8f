"""The words of a column's name or of a status, however they are spelled."""

import re
import unicodedata

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")
_ACCENTS = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """In lower case and without accents: `SalesOrderID`, `sales_order_id` and `Sales order ID` are the same."""
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", plain.replace("#", " number ")).casefold())


def squashed(text: str) -> str:
    """The words run together, so that `orderid` is `Order ID` too."""
    return "".join(words(text))
