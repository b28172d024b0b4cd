"""Opens the page of `log html` in Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- <b>bold</b> &amp;"
EVENTS = [
    {
        "run_id": MARKUP,
        "kind": "step",
        "tool_name": MARKUP,
        "step": {"kind": "think", "title": "T", "thought": MARKUP},
    },
    {"run_id": MARKUP, "kind": "tool_call", "arguments": MARKUP, "result": "x" * 500},
    {
        "run_id": "other",
        "kind": "step",
        "step": {"kind": "think", "thought": "A needle (1+1).", "confidence": 0.25},
    },
]


@pytest.fixture
def page(binary, tmp_path):
    log = "".join(json.dumps({"v": 1, "id": 1, **event}) + "\n" for event in EVENTS)
    file = tmp_path / "log.html"
    file.write_bytes(subprocess.check_output([binary, "log", "html", "-"], input=log.encode()))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        )
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(file.as_uri())
        yield page
        assert (requests, errors) == ([file.as_uri()], [])


def test_markup_in_a_thought_stays_text(page):
    for words in ["", "<b>"]:
        page.fill("#search", words)
        assert page.text_content(".step .text") == MARKUP
        assert page.locator("img, b").count() == 0 and page.evaluate("window.ran") is None


def test_search_finds_a_run_and_shows_its_confidence(page):
    assert page.locator("nav button").count() == 2
    page.fill("#search", "NEEDLE (1+")
    assert page.locator("nav button").count() == 1
    assert (page.text_content("mark"), page.text_content("figure button")) == ("needle (1+", "0.25")


def test_it_fits_a_phone_and_has_a_dark_side(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("[document.documentElement, timeline].every((e) => e.scrollWidth <= e.clientWidth)")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.click("#theme")
    assert background() == light
