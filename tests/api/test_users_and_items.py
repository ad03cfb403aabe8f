from tests.api.answers import history, item_ids, refusal


def repeats(http, user):
    return set(item_ids(http.get(f"{user}/recommendations", params={"mode": "repeat"})))


def test_a_muted_item_is_not_suggested_but_stays_in_history(http, user):
    http.post(f"{user}/baskets", json={"basket_id": "1", "items": ["a/1", "b"]})
    assert http.put(f"{user}/muted/a%2F1").status_code == 204
    assert repeats(http, user) == {"b"}
    assert history(http, user) == {"1": {"a/1": 1, "b": 1}}
    assert http.delete(f"{user}/muted/a%2F1").status_code == 204
    assert repeats(http, user) == {"a/1", "b"}


def test_an_export_holds_everything_and_forgetting_leaves_nothing(http, user, name):
    http.post(f"{user}/baskets", json={"basket_id": "1", "timestamp": "2024-03-01T12:00:00Z", "items": [name]})
    http.delete(f"{user}/baskets/2")
    http.put(f"{user}/muted/b")
    basket = {"basket_id": "1", "timestamp": "2024-03-01T12:00:00Z", "items": [{"item_id": name, "quantity": 1}]}
    assert http.get(user).json() == {"user_id": name, "baskets": [basket], "cancelled": ["2"], "muted": ["b"]}
    assert [http.delete(user).status_code for _ in range(2)] == [204, 204]
    assert http.get(user).json() == {"user_id": name, "baskets": [], "cancelled": [], "muted": []}


def test_a_guest_merges_into_an_account_once(http, user, name):
    http.post(f"{user}/baskets", json={"basket_id": "1", "items": ["a"]})
    http.post(f"{user}-guest/baskets", json={"basket_id": "2", "items": ["b"]})
    merges = [http.post(f"{user}/merge", json={"from_user_id": f"{name}-guest"}).json() for _ in range(2)]
    assert [merge["baskets_moved"] for merge in merges] == [1, 0]
    assert (history(http, user), history(http, f"{user}-guest")) == ({"1": {"a": 1}, "2": {"b": 1}}, {})
    assert refusal(http.post(f"{user}/merge", json={"from_user_id": name})) == (422, "from_user_id")


def test_sample_users_have_the_baskets_that_they_are_said_to(http, user):
    http.post(f"{user}/baskets", json={"items": ["a"]})
    (sampled,) = http.get("/v1/sample-users", params={"limit": 1}).json()["users"]
    assert len(http.get(f"/v1/users/{sampled['user_id']}").json()["baskets"]) == sampled["baskets"]


def test_a_stock_feed_changes_only_what_it_says(http, user, name):
    def say(**facts):
        assert http.put("/v1/items", json={"items": [{"item_id": name, **facts}]}).json() == {"updated": 1}

    assert refusal(http.get(f"/v1/items/{name}")) == (404, "item_id")
    http.post(f"{user}/baskets", json={"items": [name]})
    say(name="Bag", available=False)
    assert repeats(http, user) == set()
    say(available=True)
    assert repeats(http, user) == {name}
    say(recommendable=False)
    say(available=True)
    assert repeats(http, user) == set()
    item = {"item_id": name, "name": "Bag", "category": None, "available": True, "recommendable": False}
    assert http.get(f"/v1/items/{name}").json() == item


def test_a_bad_item_stops_the_whole_update(http, name):
    items = [{"item_id": name}, {"item_id": "b", "available": "no"}]
    assert refusal(http.put("/v1/items", json={"items": items})) == (422, "items[1].available")
    assert http.get(f"/v1/items/{name}").status_code == 404


def test_search_needs_every_word_and_puts_best_sellers_first(http, user, name):
    names = {f"{name}-1": "Green tea", f"{name}-2": "Black TEA", f"{name}-3": "Coffee"}
    http.put("/v1/items", json={"items": [{"item_id": item_id, "name": text} for item_id, text in names.items()]})
    http.post(f"{user}/baskets", json={"items": [f"{name}-2", f"{name}-uncatalogued"]})
    assert item_ids(http.get("/v1/items", params={"q": f"Tea {name}"})) == [f"{name}-2", f"{name}-1"]
    assert item_ids(http.get("/v1/items", params={"q": f"{name}-unc"})) == [f"{name}-uncatalogued"]
    assert item_ids(http.get("/v1/items", params={"q": f"{name} cocoa"})) == []
    assert len(item_ids(http.get("/v1/items", params={"limit": 2}))) == 2


def test_merging_two_spellings_of_one_email_has_nothing_to_do(http, name):
    merged = http.post(f"/v1/users/{name}@example.com/merge", json={"from_user_id": f"{name}@Example.com"})
    assert (merged.status_code, merged.json()["baskets_moved"]) == (200, 0)
