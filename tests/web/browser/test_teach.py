import pytest
from workbench_pages import downloaded, expect, opens, settled

import textlode as tl
from textlode.api.teaching import Teacher
from textlode.core.errors import TextlodeError

ALL = "**/api/**"


def ready(page):
    """The id of the document on show, once it takes an answer."""
    expect(page.locator(".stage[data-id][aria-busy=false]")).to_be_visible()
    return page.locator(".stage").get_attribute("data-id")


def teach(page, query=""):
    page.clock.install()
    page.goto(f"/#/teach?{query}")
    settled(page)
    return ready(page)


def stop_clock(page):
    """However slow the machine is, the keys that follow come at once."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)


def answered(page, act):
    """Do something that moves on to another document, and return the id of the one that it was done to."""
    id = ready(page)
    stop_clock(page)
    act()
    page.clock.resume()
    expect(page.locator(".stage")).not_to_have_attribute("data-id", id)
    expect(page.locator(".stage")).to_have_attribute("aria-busy", "false")
    return id


def typed(page, keys):
    return answered(page, lambda: page.keyboard.type(keys))


def choice(page, label):
    return page.locator(".choices button").filter(has=page.get_by_text(label, exact=True))


def stored(index, field="label"):
    index.refresh()
    rows = index.select().to_pylist()
    return {row["id"]: row[field] for row in rows if row.get(field) is not None}


@pytest.fixture
def two_classes(index):
    Teacher(index).label("1", "a")
    Teacher(index).label("2", "b")
    return {"1": "a", "2": "b"}


@pytest.fixture
def taught(index, articles):
    """One label of each of five classes."""
    given = {own["id"]: own["category"] for own in {own["category"]: own for own in articles}.values()}
    index.update(list(given), label=list(given.values()))
    return given


def test_teach_by_keyboard(page, index, articles, hostile):
    truth, keys, given = {doc["id"]: doc["category"] for doc in [*articles, hostile]}, {}, {}
    page.clock.install()
    page.goto("/#/search?page=5")
    page.locator(".hit h3 a").click()
    page.get_by_role("link", name="Label it").click()
    expect(page.locator(".stage .text")).to_have_text(hostile["text"])
    for _ in range(14):
        label = given[id] = truth[id := ready(page)]
        typed(page, keys.get(label, f"{label}\n"))
        keys.setdefault(label, str(len(keys) + 1))
        expect(page.locator(".choices button")).to_have_count(len(keys))
    typed(page, "u")
    assert ready(page) == id and given.pop(id)
    assert typed(page, "s") == id
    expect(page.locator(".score")).to_contain_text("held-out")
    saved = downloaded(page, page.get_by_role("group", name="Labels", exact=True).get_by_role("button", name="CSV"))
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


def test_label_it_keeps_the_field_and_a_new_search_drops_the_document(page, index):
    teach(page, "field=mood")
    page.get_by_role("link", name="Search").click()
    page.locator(".hit h3 a").first.click()
    page.get_by_role("link", name="Label it").click()
    id = typed(page, "calm\n")
    assert stored(index, "mood") == {id: "calm"} and "label" not in index.fields
    assert "id=" not in page.url

    page.goto("/#/teach?field=mood&id=1")
    expect(page.locator(".stage")).to_have_attribute("data-id", "1")
    page.get_by_role("searchbox").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator(".stage .text")).to_contain_text("zebra")
    other = typed(page, "1")
    assert other != "1" and stored(index, "mood") == {id: "calm", other: "calm"}


def test_a_typed_word_is_a_label_and_never_shortcuts(page, index):
    teach(page)
    expect(page.get_by_label("New label")).to_be_focused()
    words = "junk", "spam", "urgent", "news", "support", "1 star", "2024", "12"
    given = {typed(page, f"{word}\n"): word for word in words}
    assert stored(index) == given
    skipped = ready(page)
    stop_clock(page)
    page.keyboard.type("s")
    page.clock.run_for(1000)  # and now the rest of a word, very slowly
    page.keyboard.type("pam\n")
    expect(page.locator("#toast")).to_contain_text("shortcut")
    assert stored(index) == given and skipped not in given


def test_an_input_methods_keys_are_its_own(two_classes, page, index):
    id, session = teach(page), page.context.new_cdp_session(page)
    session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "1", "windowsVirtualKeyCode": 229})
    session.send("Input.imeSetComposition", {"text": "しごと", "selectionStart": 3, "selectionEnd": 3})
    session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    session.send("Input.insertText", {"text": "仕事"})
    expect(page.get_by_label("New label")).to_have_value("仕事")
    assert stored(index) == two_classes
    typed(page, "\n")
    assert stored(index) == two_classes | {id: "仕事"}


def test_one_answer_is_one_label(two_classes, page, index):
    def slow_double_click():
        choice(page, "a").click()
        page.clock.resume()
        expect(page.locator(".answers button")).to_have_count(2)
        ready(page)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    def held_key():
        for _ in range(8):
            page.keyboard.down("1")
            page.clock.run_for(100)
        page.keyboard.up("1")

    def click_and_space():
        choice(page, "a").click()
        page.clock.resume()
        expect(page.locator(".answers button")).to_have_count(5)
        ready(page)
        page.keyboard.type(" \n")

    teach(page)
    acts = choice(page, "a").dblclick, slow_double_click, held_key, lambda: page.keyboard.type("11"), click_and_space
    given = {answered(page, act): "a" for act in acts}
    assert stored(index) == two_classes | given


def test_keys_pressed_while_the_server_is_slow_reach_no_other_document(two_classes, page, index):
    id, waiting = teach(page), []
    page.route("**/teach/label", lambda route: waiting.append(route))
    page.keyboard.press("1")
    page.clock.run_for(1000)
    page.keyboard.press("2")
    choice(page, "b").click()
    expect(page.locator(".stage")).to_have_attribute("data-id", id)
    (route,) = waiting
    route.continue_()
    expect(page.locator(".stage")).not_to_have_attribute("data-id", id)
    assert stored(index) == two_classes | {id: "a"}


def test_a_dead_server_is_said_to_be_dead(two_classes, page, index):
    id = teach(page)
    page.route(ALL, lambda route: route.abort())
    page.keyboard.type("later\n")
    expect(page.locator(".labelling .notice")).to_contain_text("may not be saved")
    expect(page.get_by_label("New label")).to_have_value("later")
    assert ready(page) == id
    page.get_by_role("button", name="Skip").click()
    for _ in range(10):
        expect(page.locator(".stage[aria-busy=false]")).to_contain_text("does not answer")
        page.locator(".stage").get_by_role("button", name="Try again").click()
    expect(page.locator(".stage[aria-busy=false]")).to_contain_text("does not answer")
    page.unroute(ALL)
    page.locator(".stage").get_by_role("button", name="Try again").click()
    assert ready(page) != id and stored(index) == two_classes


def test_one_of_several_labels_comes_and_goes(index, serve, visit):
    index.update(["1", "2"], topics=[list("abcde"), ["f"]])
    teach(page := visit(serve(index)), "field=topics&id=1")
    choice(page, "b").dblclick()
    choice(page, "f").click()
    page.keyboard.type("g\n")
    expect(page.locator(".held .given")).to_have_text(list("acdefg"))
    expect(page.locator(".choices [aria-pressed=true]")).to_have_count(6)
    page.locator(".answers li", has_text="− b").get_by_role("button").click()
    expect(page.locator(".held .given")).to_have_count(7)
    typed(page, "\n")
    none = answered(page, page.get_by_role("button", name="None of these").click)
    assert stored(index, "topics") == {"1": list("acdefgb"), "2": ["f"], none: []}


def test_undoing_the_only_label_of_a_class_takes_its_predictions(two_classes, page, index):
    teach(page)
    id = typed(page, "slip\n")
    predicted = page.get_by_role("group", name="Predicted labels")
    expect(predicted).to_contain_text("slip")
    other = typed(page, "1")
    page.locator(".answers li", has_text="slip").get_by_role("button").click()
    expect(page.locator(".stage")).to_have_attribute("data-id", id)
    expect(predicted).not_to_contain_text("slip")
    assert stored(index) == two_classes | {other: "a"} and "slip" not in stored(index, "label_predicted").values()


def test_any_typed_label_is_shown_and_keeps_its_key_in_another_browser(two_classes, page, index, serve, visit):
    teach(page)
    typed(page, "n/a\n")
    typed(page, "3")
    teach(other := visit(serve(index)))
    for each in (page, other):
        expect(each.locator(".choices kbd")).to_have_text(["1", "2", "3"])
        expect(each.locator(".choices button span")).to_have_text(["a", "b", "n/a"])
        expect(each.locator(".choices .count")).to_have_text(["1", "1", "2"])


def test_a_second_tabs_label_is_shown_and_not_replaced(two_classes, page, client, visit, index):
    teach(page, "id=5")
    teach(other := visit(client), "id=5")
    typed(other, "1")
    page.keyboard.press("2")
    expect(page.locator(".labelling .notice")).to_contain_text("now labelled a")
    expect(page.locator(".held .given")).to_have_text("a")
    assert stored(index)["5"] == "a"
    typed(page, "2")
    assert stored(index)["5"] == "b"


def test_predicted_and_given_labels_differ_and_open_their_documents(taught, page, index):
    teach(page, "q=the")
    expect(page.locator(".held .predicted")).to_be_visible()
    expect(page.locator(".choices .guess")).to_contain_text("predicted")
    expect(page.locator(".choices [aria-pressed=true]")).to_have_count(0)
    page.get_by_role("button", name="Predict for").click()
    bar = page.get_by_role("group", name="Predicted labels").get_by_role("link", name="cooking")
    ids, predicted = opens(page, bar, bar.locator(".count")), stored(index, "label_predicted")
    assert ids == {id for id in index.search("the", 50).ids if predicted[id] == "cooking"}
    expect(page.locator(".hit .tag.predicted").first).to_have_text("predicted: cooking")
    page.get_by_role("link", name="Teach").click()
    assert ready(page) in ids
    count = page.locator(".choices .row", has_text="astronomy").locator(".count")
    assert opens(page, count, count) == {id for id, label in taught.items() if label == "astronomy"}


def test_a_whole_selection_is_labelled_and_that_is_undone(taught, page, index):
    teach(page, "filter=category=cooking")
    page.get_by_text("Label the whole selection").click()
    page.get_by_label("Label to give").fill("food")
    page.get_by_role("button", name="Label 7 documents").click()
    expect(page.locator(".stage")).to_contain_text("Nothing left to label")
    assert stored(index) == dict.fromkeys(index.select("category:cooking")["id"].to_pylist(), "food") | taught
    page.reload()
    page.locator(".answers li", has_text="7 documents").get_by_role("button").click()
    ready(page)
    assert stored(index) == taught


def test_labelled_documents_are_gone_through_and_a_label_is_cleared(taught, page, index):
    page.goto("/#/teach?filter=label=cooking")
    page.get_by_role("button", name="Go through").click()
    assert taught.pop(ready(page)) == "cooking"
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".held")).to_contain_text("No label yet")
    assert stored(index) == taught


def test_labels_are_renamed_merged_and_removed(taught, page, index):
    teach(page)
    page.get_by_text("Rename, merge or remove a label").click()
    steps = ("cooking", "food", "Rename"), ("gardening", "FOOD", "Merge"), ("astronomy", "", "Remove everywhere")
    for old, new, button in steps:
        ready(page)
        page.get_by_label("Label to change").select_option(old)
        page.get_by_label("New name").fill(new)
        page.get_by_role("button", name=button, exact=True).click()
        expect(choice(page, old)).to_have_count(0)
    now = {"cooking": "food", "gardening": "food"}
    assert stored(index) == {id: now.get(label, label) for id, label in taught.items() if label != "astronomy"}


def test_teach_starts_from_class_names(page, index, articles):
    try:
        tl.Encoder()
    except TextlodeError as error:
        pytest.skip(f"needs the embeddings model: {error}")
    teach(page, "q=telescope")
    page.get_by_role("textbox", name="Class names").fill("food: recipes and cooking\n\nspace: stars and planets\n")
    page.get_by_role("button", name="Use these names").click()
    expect(page.locator(".choices .guess")).to_contain_text("space")
    expect(page.get_by_role("group", name="Predicted labels")).to_contain_text("space")
    predicted = stored(index, "label_predicted")
    assert {predicted[own["id"]] for own in articles if own["category"] == "cooking"} == {"food"}
    assert stored(index) == {}
