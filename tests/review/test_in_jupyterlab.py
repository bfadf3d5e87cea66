"""The spot-check notebook as a reviewer meets it: in JupyterLab, in a browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from glyphmill import open_dataset
from glyphmill.dataset.verdicts import open_reviews
from support.browser import open_page
from support.handmade import write_dataset
from support.jupyter import PATIENCE_SECONDS, command, jupyterlab, next_turn, open_notebook
from support.shelves import MARKUP, moving_sign, pair

NOTEBOOK = Path(__file__).parents[2] / "notebooks/2_spot_check.ipynb"
# The left edges of the sign in the clip's pane, and of the glyphs in the reference's, in the clip's pixels.
EDGES = """() => {
  const [canvas, glyphs] = [".gm-whole canvas", ".gm-whole .gm-glyphs"].map((s) => document.querySelector(s));
  const row = canvas.getContext("2d").getImageData(0, 0.46 * canvas.height, canvas.width, 1).data;
  const red = row.findIndex((value, n) => n % 4 === 0 && value > 200 && row[n + 1] < 60) / 4;
  const left = glyphs.getBoundingClientRect().left - glyphs.parentElement.getBoundingClientRect().left;
  return [red, left].map((x) => (x * 240) / canvas.width);
}"""


def test_a_review_by_keys_and_buttons(tmp_path):
    name = MARKUP.replace("/", "")
    samples = [pair(n, MARKUP, f"/in/{n}{name}", confidence=0.5 + n / 10) for n in range(3)] + [moving_sign()]
    dataset = open_dataset(write_dataset(tmp_path / "glyphmill-demo/dataset", samples))
    (tmp_path / NOTEBOOK.name).write_bytes(NOTEBOOK.read_bytes())
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with open_page(1200, 1100) as page, jupyterlab(tmp_path) as url_of:
        open_notebook(page, url_of(NOTEBOOK.name))
        command(page, "notebook:run-all-cells")
        cells, keys, panel = page.locator(".jp-Cell").count(), page.keyboard, page.locator(".gm-panel")
        with next_turn(page):
            page.select_option("[name=order]", "least_confident")
        page.get_by_label("Your name").press_sequentially("ana carr")
        with next_turn(page):
            keys.press("Enter")
        expect(panel.locator(".gm-text").last).to_have_text(MARKUP)
        expect(panel.locator(".gm-badges")).to_contain_text(name)

        # A second press, whether it comes before the next sample or just after it, judges nothing.
        panel.evaluate("""(panel) => new MutationObserver((_, observer) => {
            observer.disconnect();
            panel.dispatchEvent(new KeyboardEvent("keydown", { key: "a" }));
        }).observe(panel, { attributeFilter: ["data-turn"] })""")
        with next_turn(page):
            panel.evaluate("""(panel) => [1, 2].map(() =>
                panel.dispatchEvent(new KeyboardEvent("keydown", { key: "a" })))""")
        for key in "xbdd":  # to JupyterLab: cut this cell, add one, delete it
            keys.press(key)
        panel.dispatch_event("keydown", {"key": "a", "isComposing": True})
        keys.press("r")
        with next_turn(page):
            keys.press("3")

        keys.press("c")
        keys.press("Control+a")
        input_method = page.context.new_cdp_session(page)
        input_method.send("Input.imeSetComposition", {"text": "xin", "selectionStart": 3, "selectionEnd": 3})
        page.locator(".gm-typed").dispatch_event("keydown", {"key": "Escape", "isComposing": True})
        input_method.send("Input.insertText", {"text": "新品"})
        keys.type("ar1")
        reviews = tmp_path / "glyphmill-demo/dataset/reviews"
        reviews.rename(tmp_path / "away")
        reviews.write_text("in the way")
        keys.press("Enter")
        expect(page.get_by_role("alert").filter(has_text="Not saved")).to_be_visible()
        reviews.unlink()
        (tmp_path / "away").rename(reviews)
        with next_turn(page):
            page.get_by_role("button", name="Save", exact=True).last.click()

        expect(panel.locator(".gm-counter")).not_to_contain_text("frame 0 ")  # it plays
        panel.get_by_label("Frame").fill("19")
        keys.press(".")
        expect(panel.locator(".gm-counter")).to_contain_text("frame 20 ")
        assert page.evaluate(EDGES) == pytest.approx([100, 100], abs=1.5)

        assert page.locator(".jp-Cell").count() == cells
        page.locator(".jp-CodeCell .cm-content").last.click()
        command(page, "notebook:run-cell")
        expect(page.locator(".gm-page td", has_text="$5 or $6").first).to_have_text(MARKUP)
        assert page.faults == []
    verdicts = open_reviews(dataset).verdicts
    assert [(each.key, each.decision, each.reviewer) for each in verdicts] == [
        (sample.key, decision, "ana carr")
        for sample, decision in zip(samples, ["accept", "reject", "correct"], strict=False)
    ]
    assert (verdicts[1].reason, verdicts[2].corrections[0].text) == ("bad_fill", "新品ar1")
