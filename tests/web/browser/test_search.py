import re

from workbench_pages import downloaded, expect


def test_search_as_you_type_and_read_a_document(page, hostile):
    page.goto("/")
    expect(page.locator(".hit")).to_have_count(10)
    page.keyboard.type("zeb")
    expect(page.locator(".hit h3")).to_have_text([hostile["title"]])
    expect(page.locator(".hit mark")).to_have_text("zebra")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("dialog article .text")).to_have_text(hostile["text"])
    expect(page.locator("dialog article mark")).to_have_text("zebra")
    expect(page.get_by_label("Why it ranked")).to_contain_text("zeb")
    title = (similar := page.get_by_label("Similar documents").get_by_role("link").first).inner_text()
    similar.click()
    expect(page.locator("dialog h1")).to_have_text(title)
    page.go_back()
    page.reload()
    expect(page.locator("dialog h1")).to_have_text(hostile["title"])
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("doc="))
    page.get_by_role("link", name="Concordance").click()
    expect(page.locator(".concordance .right")).to_contain_text("<script>")


def test_refine_a_search(page, index):
    page.goto("/#/search?q=telescoop")
    page.locator(".advice a").click()
    expect(page.get_by_role("status")).to_have_text(f"{index.count('telescope')} documents")
    page.get_by_role("link", name="Groups").click()
    expect(page.locator(".groups .bar[aria-current]")).to_have_count(1)
    page.goto("/#/search?q=tomato")
    page.get_by_label("category").get_by_role("link", name="gardening").click()
    expect(page.locator(".hit")).to_have_count(3)
    assert {row["category"] for row in downloaded(page, page.get_by_role("button", name="CSV"))} == {"gardening"}
    page.get_by_title("2024-07: 1").click()
    expect(page.locator(".hit h3")).to_have_text(["Why tomato leaves turn yellow"])
    page.goto("/#/search?q=tomato")
    page.locator(".hit", has_text="Tomato sauce").get_by_role("link", name="Relevant", exact=True).click()
    expect(page.locator(".hits")).to_contain_text("Roast vegetables")  # which has no tomato in it
    page.goto("/#/search?ranking=lsi&q=moon")
    expect(page.locator(".hit .tag").first).to_have_text("astronomy")
    page.goto("/#/search?page=4")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".hit")).to_have_count(1)


def test_a_facet_with_an_equals_sign_filters(page, index):
    index.update(["1", "2"], **{"a=b": "c=d"})
    page.goto("/")
    page.get_by_label("a=b").get_by_role("link").click()
    expect(page.locator(".hit")).to_have_count(2)
