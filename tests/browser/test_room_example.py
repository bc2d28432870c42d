"""examples/writing_room.py in the widget, with only its model's address changed."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.scripted_server import Gate
from tests.support.sites import make_site

EXAMPLE = Path(__file__).parents[2] / "examples" / "writing_room.py"


def test_a_writer_a_reviewer_and_the_visitor_share_a_draft_across_a_reload(
    page, serve, model_server, tmp_path
):
    source = EXAMPLE.read_text().replace("http://localhost:11434/v1", model_server.url)
    gate = Gate()
    model_server.script("Tea is hot.", [gate], "Too plain.", "Tea steams at dawn.", "Better.")
    page.goto(serve(make_site(tmp_path, source)).url)
    page.get_by_role("button", name="Ask").click()

    def say(text):
        page.get_by_role("textbox").fill(text)
        page.get_by_role("button", name="Send").click()

    say("A line about tea")
    assert gate.reached.wait(120)
    page.reload()
    gate.set()
    transcript = page.get_by_role("log")
    expect(transcript).to_contain_text("Reviewer: Too plain.", timeout=120_000)
    say("Make it vivid")
    expect(transcript).to_contain_text("Tea steams at dawn.", timeout=120_000)

    assert len(model_server.requests) == 5
    asked = model_server.requests[3]["messages"][-1]["content"]
    assert all(part in asked for part in ("Tea is hot.", "Too plain.", "Make it vivid"))
