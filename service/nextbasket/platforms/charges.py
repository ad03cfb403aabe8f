"""Lines of an order that are no product."""

import re

# The name of a line that has no SKU.
TIP_OR_CUSTOM_AMOUNT = (
    r"(?i)^(tips?|gratuity|trinkgeld|pourboire|propina|mancia|gorjeta|fooi"
    r"|custom (amount|sale)|montant personnalisé|importe personalizado|任意の金額)$"
)
# The value of a column that says what kind of line this is.
CHARGE_TYPE = (
    r"(?i)^(tips?|gratuity|custom[ _]?amount|service[ _]?charge|surcharge"
    r"|(shipping|fee|tax|coupon|discount)([ _]?line)?)$"
)


def is_product(sku: str | None, name: str | None) -> bool:
    return bool(sku) or not re.match(TIP_OR_CUSTOM_AMOUNT, name or "")
