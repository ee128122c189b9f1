import shutil

import httpx2 as httpx
import pytest
from hippocam.agent import Agent
from hippocam.agent.viewer.server import serving
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.models
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def address(demo_memory, models, tmp_path):
    with Agent(shutil.copytree(demo_memory, tmp_path / "demo.memory"), models=models) as agent, serving(agent, 0) as at:
        yield at


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_asking_opening_evidence_and_merging_from_the_keyboard(address, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)
    page.get_by_label("Question", exact=True).fill("How many chairs are there?")
    page.keyboard.press("Enter")
    cards = page.locator("#answer .object")
    expect(cards).to_have_count(6)
    cards.nth(1).get_by_role("button").press("Enter")
    number = cards.nth(1).get_by_role("checkbox").get_attribute("data-object")
    expect(page.locator(".box.marked")).to_have_text(f"chair {number}")
    for card in (0, 1):
        cards.nth(card).get_by_role("checkbox").press("Space")
    page.get_by_role("button", name="Merge").press("Enter")
    expect(page.locator(".said")).to_contain_text("5 chairs")

    page.reload()
    expect(page.locator("#objects summary").first).to_contain_text("chair \u00d75")
    page.locator(".place .link").first.press("Enter")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".place .link").first).to_have_text(MARKUP)
    page.get_by_role("button", name="Undo").first.press("Enter")
    expect(page.locator("#objects summary").first).to_contain_text("chair \u00d76")
    page.get_by_label("Search the inventory").fill("couches")
    expect(page.locator("#objects .object")).to_have_count(1)
    assert all(url.startswith(address) for url in fetched)


def test_an_empty_memory_and_a_lost_server_are_explained(tmp_path, models, page):
    with Agent(tmp_path, models=models) as agent, serving(agent, 0) as address:
        page.goto(address)
        expect(page.locator("#empty")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("isn't answering")


def test_only_this_machines_page_gets_in_and_names_stay_text(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        assert client.get("/api/overview", headers={"Host": "elsewhere.test"}).status_code == 403
        assert (
            client.post("/api/ask", json={"question": "x"}, headers={"Origin": "http://elsewhere.test"}).status_code
            == 403
        )
        assert client.post("/api/ask", json={"question": "x" * 70_000}).status_code == 413
        assert client.get("/%2e%2e/server.py").status_code == 404
        for path in ("keyframes/9999.jpg", f"keyframes/{10**30}", "keyframes/1.jpg?box=a", "objects/0"):
            assert client.get(f"/api/{path}").json()["error"]
        assert client.post("/api/corrections", json={"kind": "merge", "ids": ["1"]}).status_code == 400
        first, second, *_ = (one["id"] for one in client.get("/api/overview").json()["objects"])
        for key, words in ((first, MARKUP), (second, "=1+1")):
            client.post("/api/corrections", json={"kind": "rename", "ids": [key], "words": words}).raise_for_status()
        report = client.get("/api/objects.html").text
        assert ("&lt;img src=x" in report, MARKUP in report, "data:image/jpeg" in report) == (True, False, True)
        assert ",'=1+1," in client.get("/api/objects.csv").text
