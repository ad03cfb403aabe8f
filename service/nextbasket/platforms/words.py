"""The words of a column's name or of a status, however they are spelled."""

import re
import unicodedata

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")
_NO_LETTER = re.compile(r"[\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """In lower case and without accents: `SalesOrderID`, `sales_order_id` and `Sales order ID` are the same."""
    return _NO_LETTER.sub(" ", _WORD_BREAK.sub(" ", _plain(text)).casefold()).split()


def squashed(text: str) -> str:
    """The words run together, so that `orderid` is `Order ID` too."""
    return _NO_LETTER.sub("", _plain(text).casefold())


def _plain(text: str) -> str:
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", unaccented).replace("#", " number ")
