from workbench_pages import downloaded, expect


def test_teach_by_keyboard(page, index, articles, hostile):
    truth = {doc["id"]: doc["category"] for doc in [*articles, hostile]}
    stage, keys, given = page.locator(".stage"), {}, {}
    page.goto("/#/search?page=5")
    page.locator(".hit h3 a").click()
    page.get_by_role("link", name="Label it").click()
    expect(stage.locator(".text")).to_have_text(hostile["text"])
    for _ in range(14):
        id = stage.get_attribute("data-id")
        label = given[id] = truth[id]
        if label in keys:
            page.keyboard.press(keys[label])
        else:
            keys[label] = str(len(keys) + 1)
            page.keyboard.type(f"n{label}\n")
        expect(stage).not_to_have_attribute("data-id", id)
        expect(page.locator(".choices button")).to_have_count(len(keys))
    page.keyboard.press("u")
    expect(stage).to_have_attribute("data-id", id)
    del given[id]
    expect(page.locator(".score")).to_contain_text("held-out")
    page.get_by_role("link", name="label_predicted").click()
    expect(page.get_by_label("label_predicted")).to_be_visible()
    page.goto("/#/teach")
    saved = downloaded(page, page.get_by_role("group", name="Labels").get_by_role("button", name="CSV"))
    assert {row["id"]: row["label"] for row in saved} == given


def test_teach_goes_on_from_a_column_and_gives_the_rows_back(page, index, articles):
    index.update(["2"], category="Cooking ")
    page.goto("/#/teach")
    page.get_by_role("link", name="category", exact=True).click()
    expect(page.locator(".choices button")).to_have_count(6)
    page.get_by_role("button", name="Predict for").click()
    rows = downloaded(page, page.get_by_role("group", name="Predictions").get_by_role("button", name="CSV"))
    rows = {row["id"]: (row["text"], row["category_predicted"]) for row in rows}
    assert all(rows[doc["id"]] == (doc["text"], doc["category"]) for doc in articles)
