from workbench_pages import downloaded, expect


def test_extract(page, hostile):
    page.goto("/#/extract?q=zebra")
    expect(page.locator(".excerpts mark")).to_have_text(["$5", "3 May 2024"])
    page.get_by_label("Extractor").select_option("own")
    page.get_by_role("textbox", name="Rules").fill("tag = [unclosed")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".failed")).to_contain_text("line 1")
    page.get_by_role("textbox", name="Rules").fill("tag = /<script>/")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".excerpts mark")).to_have_text(["<script>"])
    rows = downloaded(page, page.get_by_role("group", name="Download").get_by_role("button", name="CSV"))
    assert [(row["document"], row["value"]) for row in rows] == [(hostile["id"], "<script>")]
    rows = downloaded(page, page.get_by_role("group", name="By document").get_by_role("button", name="CSV"))
    assert rows == [{"document": hostile["id"], "title": f"'{hostile['title']}", "tag": "<script>"}]
    page.locator(".excerpts h3 a").click()
    expect(page.locator("dialog mark.span")).to_have_text(["<script>"])
