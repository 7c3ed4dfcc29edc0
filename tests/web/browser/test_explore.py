import time

from workbench_pages import expect

from textlode.api import exploring
from textlode.core.progress import progress


def test_explore_leads_back_to_documents(page, hostile):
    page.goto("/#/explore?q=telescope")
    expect(page.get_by_role("img", name="Zipf")).to_be_visible()
    page.locator(".card", has_text="Distinctive words").get_by_title("binoculars", exact=True).click()
    expect(page.locator(".hit mark", has_text="binoculars").first).to_be_visible()
    for tab in ("topics", "clusters"):
        page.goto(f"/#/explore?tab={tab}&count=5&theme=1")
        expect(page.locator(".tabs [aria-current]")).to_have_text(tab.title())
        expect(page.locator(".stack")).to_have_count(12)
        expect(page.locator(".titles li")).to_have_count(int(page.locator(".theme[aria-current] .count").inner_text()))
    page.goto("/#/explore?tab=map&color=category")
    expect(page.locator("circle")).to_have_count(41)
    box = page.locator(".plane svg").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] - 2)
    page.mouse.up()
    expect(page.get_by_role("group", name="41 documents")).to_be_visible()
    page.locator("circle").last.click(force=True)
    expect(page.locator("dialog h1")).to_have_text(hostile["title"])


def test_a_long_job_shows_progress_and_can_be_cancelled(page, client, monkeypatch):
    def slow(selection):
        with progress("Pondering", 6000) as advance:
            for _ in range(6000):
                advance(1)
                time.sleep(0.02)

    monkeypatch.setattr(exploring, "word_report", slow)
    page.goto("/#/explore")
    expect(page.locator(".progress")).to_contain_text("Pondering")
    assert client.get("/api/search").json()["total"] == 41
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".failed")).to_contain_text("cancelled")
