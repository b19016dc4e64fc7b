import re
import shutil

import pytest
from helpers import Started, wait_for

import islands

pytestmark = pytest.mark.browser


def test_a_sweep_opens_with_a_row_per_run_and_two_runs_compare():
    from playwright.sync_api import expect, sync_playwright

    islands.run({"runtime": "local"})
    islands.sweep({"runtime": "local"}, {"mutation.rate": [0.02, 0.05]}, seeds=2)
    expect.set_options(timeout=30_000)
    with Started("ui", "--port", "0") as command, sync_playwright() as playwright:
        link = wait_for(lambda: re.search(r"The runs: (\S+)\n", command.output))[1]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1800, "height": 1100})
        page.route(lambda url: "//127.0.0.1" not in url, lambda route: route.abort())
        page.goto(link)
        expect(page.get_by_text("4 matching runs")).to_be_visible()
        expect(page.get_by_role("link", name=re.compile(r"^rate=\S+ seed=\d$"))).to_have_count(4)

        page.get_by_role("button", name="Group by").click()
        page.get_by_role("menuitemcheckbox", name="mutation.rate", exact=True).click()
        expect(page.get_by_text("Group: 0.02")).to_be_visible()

        for name in ("rate=0.02 seed=0", "rate=0.05 seed=0"):
            row = page.locator(".ag-row", has_text=name).first
            row.locator(".ag-selection-checkbox").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
        expect(page.locator(".parcoords .y-axis").first).to_be_attached()
        rates = page.locator("tr", has=page.get_by_text("mutation.rate", exact=True)).first
        expect(rates).to_contain_text("0.02")
        expect(rates).to_contain_text("0.05")
