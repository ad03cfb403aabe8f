"""Square's export of item details."""

from nextbasket.platforms.exports import Export, Layout

_ONLY_VARIATION = r"^Regular( Price)?$"


def layout(export: Export) -> Layout | None:
    name = export.name("pricepointname")
    if name is None:
        return None
    return Layout("square", {"variant": name}, {name: export.text("pricepointname").str.replace(_ONLY_VARIATION, "")})
