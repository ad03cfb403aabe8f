import pytest

from nextbasket.customers.ids import normalize_user_id


@pytest.mark.parametrize("spelling", ["Pat.Lee+shop@Example.co.uk", "PAT.LEE+SHOP@EXAMPLE.CO.UK"])
def test_an_email_address_is_one_id_in_any_letter_case(spelling):
    assert normalize_user_id(spelling) == "pat.lee+shop@example.co.uk"


@pytest.mark.parametrize("user_id", ["Pat", "@Pat", "Pat@Till", "Pat Lee@Example.com", "gid://shopify/Customer/1"])
def test_any_other_id_keeps_its_case(user_id):
    assert normalize_user_id(user_id) == user_id
