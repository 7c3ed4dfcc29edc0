"""Selections as chips, and the state of the view."""

from workbench_pages import expect, opens, settled


def test_a_set_is_a_chip_that_can_be_saved_as_a_field(page):
    page.goto("/#/extract")
    settled(page)
    chosen = {"name": "<b>Mine", "ids": ["1", "2", "9"]}
    page.evaluate("async (set) => (await import('/static/selection.js')).select(set, 'explore')", chosen)
    expect(page.locator("#chips .pill span")).to_have_text("<b>Mine")
    expect(page.locator("main")).to_contain_text("3 documents")
    page.reload()
    settled(page)
    assert opens(page, page.get_by_role("link", name="Search", exact=True), 3) == {"1", "2", "9"}
    page.get_by_role("button", name="Save as a field").click()
    page.get_by_role("button", name="Save for 3 documents").click()
    expect(page.locator("#toast")).to_contain_text("3 documents")
    opens(page, page.get_by_label("Remove <b>Mine"), 41)
    facet = page.get_by_label("tag", exact=True).get_by_role("link")
    assert opens(page, facet, facet.locator(".count")) == {"1", "2", "9"}


def test_a_set_that_is_gone_says_so_and_can_be_removed(page):
    page.goto("/#/search?set=0123456789abcdef")
    expect(page.locator(".failed")).to_contain_text("no longer kept")
    opens(page, page.locator("#chips .pill"), 41)


def test_an_area_keeps_its_settings_and_a_new_search_drops_its_places(page):
    page.goto("/#/search?q=the&view=concordance&page=2")
    settled(page)
    search = page.get_by_role("link", name="Search", exact=True)
    page.get_by_role("link", name="Extract", exact=True).click()
    page.reload()
    expect(search).to_have_attribute("href", "#/search?page=2&q=the&view=concordance")
    page.get_by_role("searchbox", name="Search").fill("moon")
    expect(search).to_have_attribute("href", "#/search?q=moon&view=concordance")
