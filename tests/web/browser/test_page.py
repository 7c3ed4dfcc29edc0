from workbench_pages import expect


def test_errors_say_what_to_do_and_commits_appear(page, index):
    page.goto("/#/search?filter=colour%3Dred")
    expect(page.locator(".failed")).to_contain_text("There is no field 'colour'")
    page.goto("/#/search?q=quagga")
    expect(page.locator("main")).to_contain_text("No document matches")
    index.add([{"title": "A new arrival", "text": "quagga"}])
    expect(page.locator(".hit h3")).to_have_text("A new arrival")


def test_narrow_and_dark(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("search?q=sky", "search?q=sky&view=concordance", "explore", "explore?tab=map", "teach", "extract"):
        page.goto("about:blank")
        page.goto(f"/#/{view}")
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 26)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 243)")


def test_skipped_files_are_listed_as_text(page, client):
    group = {"format": "pages", "reason": "not supported: <i>Pages", "files": 3, "paths": ["<b>a.pages"]}
    described = client.get("/api/index").json() | {"skipped": {"files": 3, "groups": [group]}}
    page.route("**/api/index*", lambda route: route.fulfill(json=described))
    page.goto("/")
    page.get_by_text("Skipped 3 files").click()
    expect(page.locator("#skipped li li")).to_have_text(["<b>a.pages", "and 2 more"])
