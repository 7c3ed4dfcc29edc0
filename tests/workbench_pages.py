"""What the browser tests do on a page. Importing it skips them if there is no Playwright."""

import csv

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


def downloaded(page, button):
    """The rows of the CSV file that a button gives."""
    with page.expect_download() as download:
        button.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def settled(page):
    """Wait until the view that the address names is drawn."""
    page.evaluate("new Promise((done) => setTimeout(done))")  # after any change of address has been heard
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def opens(page, control, count):
    """Click a control that was shown with a count, and return the ids of the documents that it opens.

    Search must show that many, and its download must hold that many. ``count`` is a number, or an element with one.
    """
    count = count if isinstance(count, int) else int(count.inner_text().split()[0].replace(",", ""))
    before = page.url
    control.click()
    expect(page).not_to_have_url(before)
    settled(page)
    expect(page.locator(".search .total")).to_have_text(f"{count:,} document{'s' * (count != 1)}")
    ids = [row["id"] for row in downloaded(page, page.locator(".search").get_by_role("button", name="CSV"))]
    assert len(set(ids)) == len(ids) == count
    return set(ids)
