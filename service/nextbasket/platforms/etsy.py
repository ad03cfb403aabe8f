"""Etsy's export of sold order items."""

from nextbasket.platforms.exports import Export, Layout

_PERSONALIZATION = r"(?s),?\s*Personali[sz]ation:.*"  # the buyer's own text, which makes no other product


def layout(export: Export) -> Layout | None:
    if not (export.name("listingid") and export.name("saledate")):
        return None
    name = export.name("variations")
    cells = {name: export.text("variations").str.replace(_PERSONALIZATION, "")} if name else {}
    return Layout("etsy", cells=cells, month_first=True)
