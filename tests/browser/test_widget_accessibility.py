import pytest
from playwright.sync_api import expect

from scripts.node import node_modules
from tests.support.panel import STATES, answer, draft, ending, question, step, user

DARK_PAGE = "<style>html { color-scheme: dark; background: #111; color: #eee }</style>"
FIXED_NAMES = ("Ask", "Send", "Stop", "Approve", "Deny", "New chat")
AXE = """async () => {
  const rules = {"target-size": {enabled: true}};
  const {violations} = await axe.run(document, {rules, resultTypes: ["violations"]});
  return violations.flatMap(({nodes}) => nodes.map(node => `${node.failureSummary} ${node.html}`));
}"""


def each_state(widget):
    """Puts the panel in each of its states, and yields that state's name."""
    widget.page.evaluate("globalThis.blank = puppet.state")
    for name, (items, changes) in STATES.items():
        widget.page.evaluate("puppet.state = blank")
        widget.show(*items, id=name, **changes)
        widget.log.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        yield name


def each_sheet(widget):
    widget.show(inference=STATES["empty"][1]["inference"])
    widget.button("Model:").click()
    for source in ("OpenRouter", "Your own API key", "A local server"):
        widget.page.get_by_role("radio", name=source).check()
        widget.show()
        yield source
    widget.button("Back").click()
    widget.page.evaluate("puppet.listed = [{id: 'a', head: {title: 'Hi', updated: 0}}, {id: 'b'}]")
    widget.button("Past chats").click()
    widget.button("Delete: Hi").click()
    yield "past chats"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_violation_in_any_state(puppet, page, theme):
    def violations():
        return page.evaluate(AXE)

    def load(attributes):
        widget = puppet(attributes, DARK_PAGE if theme == "dark" else "")
        page.add_script_tag(path=node_modules() / "axe-core" / "axe.min.js")
        return widget

    widget = load('feedback suggestions="Where are backups kept?"')
    expect(widget.button("Ask")).to_be_visible()
    found = {"closed": violations()}
    widget.open()
    found |= {name: violations() for name in each_state(widget)}
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.locator("dialog:modal")).to_be_visible()
    found["phone"] = violations()
    found |= {name: violations() for name in each_sheet(widget)}
    expect(load("inline").log).to_be_visible()
    found["inline"] = violations()
    assert {name: problems for name, problems in found.items() if problems} == {}

    page.add_style_tag(content="* { --pagehand-text: #777; --pagehand-background: #888 }")
    assert any("contrast" in problem for problem in violations()), "axe must see into the panel"


def test_each_fixed_name_finds_one_control_in_any_state(puppet):
    widget = puppet("feedback").open()
    for state in each_state(widget):
        assert widget.box.count() == 1
        for name in FIXED_NAMES:
            exact = widget.element.get_by_role("button", name=name, exact=True)
            assert widget.button(name).count() == exact.count() <= 1, (state, name)


def test_the_keyboard_alone_is_enough(puppet, page):
    widget = puppet()
    press = page.keyboard.press
    press("Tab")
    expect(widget.button("Ask")).to_be_focused()
    press("Enter")
    expect(widget.box).to_be_focused()
    page.keyboard.type("One")
    press("Shift+Enter")
    page.keyboard.type("two")
    press("Enter")
    assert widget.calls() == [["send", "One\ntwo"]]

    widget.show(user(), status="waiting", questions=[question()])
    expect(widget.box).to_be_focused()  # An Enter that is on its way approves nothing.
    press("Shift+Tab")
    press("Shift+Tab")
    expect(widget.button("Approve")).to_be_focused()
    press("Enter")
    assert widget.calls() == [["answer", "q1", "approve"]]
    widget.show(user(), status="waiting", questions=[question(id="q2")])
    expect(widget.box).to_be_focused()

    press("Escape")
    expect(widget.log).to_be_hidden()
    expect(widget.button("Ask")).to_be_focused()


def test_a_finished_answer_is_announced_once_and_nothing_else_of_it(puppet, page):
    widget = puppet().open()
    widget.element.get_by_role("status").evaluate("""region => {
      globalThis.spoken = [];
      new MutationObserver(changes => {
        for (const change of changes) change.addedNodes.forEach(p => spoken.push(p.textContent));
      }).observe(region, {childList: true});
    }""")
    expect(widget.log).to_have_attribute("aria-live", "off")
    old = (user(), answer("From yesterday."))
    widget.show(*old, id="stored")
    turn = (*old, user(), answer("Let me look."), step())
    widget.show(*turn, **draft("It is"))
    for _ in range(2):
        widget.show(*turn, answer("It is **nightly**.\n\n- Really"))
    widget.show(*turn, answer("."), user(), ending("model", "Down.", "network"))
    spoken = [" ".join(line.split()) for line in page.evaluate("spoken")]
    assert spoken == ["It is nightly. Really", "The model could not be reached"]


def test_nothing_moves_for_a_visitor_who_asks_for_that(puppet, page):
    widget = puppet().open()
    widget.show(user(), status="running")
    animations = "host => host.shadowRoot.getAnimations().length"
    assert widget.element.evaluate(animations) > 0
    page.emulate_media(reduced_motion="reduce")
    assert widget.element.evaluate(animations) == 0


def test_the_language_and_direction_follow_the_page(puppet, page):
    widget = puppet('lang="de-AT"')
    widget.button("Fragen").click()
    expect(widget.button("Neuer Chat")).to_be_visible()
    nothing = "Nothing found on this site for that question. Try other words."
    widget.show(user(), answer(nothing_found=nothing))
    expect(widget.log).to_contain_text("nichts gefunden")

    widget.element.evaluate("host => host.lang = 'ar'")
    expect(widget.log).to_contain_text("نتائج البحث")
    assert page.get_by_role("dialog").bounding_box()["x"] < 50

    widget.element.evaluate("host => { host.lang = 'eo'; host.strings = {send: 'Sendu'} }")
    expect(widget.button("Sendu")).to_be_visible()
    expect(widget.button("New chat")).to_be_visible()
