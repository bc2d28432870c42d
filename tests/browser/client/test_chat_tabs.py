"""One writer for each chat. Other tabs follow it, pass commands to it, and take over."""

from tests.browser.client.conftest import in_every_engine
from tests.support.headless import lines
from tests.support.scripted_server import Call, Gate


@in_every_engine
def test_a_tab_follows_live_without_python_and_its_commands_reach_the_writer(rig):
    first_gate, last_gate = Gate(), Gate()
    rig.model.script(["Once", first_gate, " upon", last_gate], "Next.")
    writer = rig.tab()
    writer.call("send", "Tell")
    writer.until("state.draft")
    follower = rig.tab()
    first_gate.set()
    follower.until("state.draft?.text === 'Once upon'")
    follower.call("send", "More")
    follower.until("state.pending[0]?.saved")
    follower.call("stop")
    expected = ["Tell", "ending:cancelled", "More", "Next."]
    assert lines(follower.at_rest()) == lines(writer.at_rest()) == expected
    assert last_gate.hung_up.wait(90)
    assert follower.workers == 0


@in_every_engine
def test_a_follower_takes_over_when_the_writer_closes(rig):
    rig.model.script(Call("order", {"name": "a"}), ["Ord", gate := Gate(), "ered."])
    writer = rig.tab()
    writer.call("send", "Order")
    writer.until("state.draft")
    follower = rig.tab()
    follower.until("state.draft")
    writer.page.close()
    gate.set()
    assert lines(follower.at_rest()) == ["Order", "order:ok", "Ordered."]
    assert rig.effects.counts == {"a": 1}


@in_every_engine
def test_two_tabs_approving_together_run_the_tool_once(rig):
    rig.model.script(Call("pay", {"name": "a"}), "Paid.", Call("pay", {"name": "b"}), "Paid.")
    tabs = [rig.tab(), rig.tab()]
    for name in "ab":
        tabs[0].call("send", name)
        question = tabs[0].question()
        if name == "b":  # This time with no writer, so that both tabs race to become it.
            tabs[0].reload()
        for tab in tabs:
            tab.question()
            tab.page.evaluate(
                """(id) => {
                window.go = new BroadcastChannel("go");
                go.onmessage = () => (chat.answer(id, "approve"), go.close(), (window.go = null));
            }""",
                question["question_id"],
            )
        tabs[0].page.evaluate("new BroadcastChannel('go').postMessage(0)")
        for tab in tabs:
            assert lines(tab.until("!go && !state.busy"))[-3:] == [name, "pay:ok", "Paid."]
            assert tab.state["error"] is None
    assert rig.effects.counts == {"a": 1, "b": 1}


def test_a_hidden_tab_at_a_question_lets_the_answering_tab_be_the_writer(rig):
    rig.model.script(Call("pay", {"name": "a"}), "Paid.")
    hidden, other = rig.tab("Object.defineProperty(document, 'hidden', {value: true})"), rig.tab()
    hidden.call("send", "Pay")
    question = other.question()
    held = "navigator.locks.query().then(({held}) => held.some(({name}) => name.includes(site)))"
    while other.page.evaluate(held):
        other.page.wait_for_timeout(20)
    other.call("answer", question["question_id"], "approve")
    assert lines(other.at_rest()) == ["Pay", "pay:ok", "Paid."]


def test_a_frozen_writer_hands_over_and_catches_up_later(rig):
    rig.model.script(["Tw", gate := Gate(), "ice."])
    writer = rig.tab()
    writer.call("send", "Tell")
    writer.until("state.draft")
    follower = rig.tab()
    writer.page.evaluate("document.dispatchEvent(new Event('freeze'))")
    gate.set()
    assert lines(follower.at_rest()) == ["Tell", "Twice."]
    writer.page.evaluate("document.dispatchEvent(new Event('resume'))")
    assert lines(writer.until("state.loaded && !state.busy")) == ["Tell", "Twice."]


def test_a_worker_that_never_ends_does_not_keep_the_chat_locked(rig):
    rig.model.script("Hello.")
    tab = rig.tab()
    tab.page.evaluate("""() => new Promise((held) => {
        const name = JSON.stringify(["pagehand", "log", site, "chats", chat.state.id]);
        navigator.locks.request(name, () => new Promise(() => held())).catch(() => {});
    })""")
    assert tab.ask("Hi") == ["Hi", "Hello."]
