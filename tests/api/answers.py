"""Reading responses."""


def refusal(response):
    """The status and the first field named, once the body is seen to be a whole problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["request_id"] == response.headers["x-request-id"]
    assert problem["detail"]
    return response.status_code, problem["errors"][0]["field"] if problem["errors"] else None


def item_ids(response):
    assert response.status_code == 200, response.text
    return [item["item_id"] for item in response.json()["items"]]


def history(http, user):
    """basket_id: item_id: quantity"""
    baskets = http.get(f"{user}/baskets").json()["baskets"]
    return {basket["basket_id"]: {item["item_id"]: item["quantity"] for item in basket["items"]} for basket in baskets}
