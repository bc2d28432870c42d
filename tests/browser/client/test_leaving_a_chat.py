"""Going to another chat cuts off no effect, and no answer that another tab shows."""

import pytest

from tests.support.headless import lines
from tests.support.scripted_server import Call, Gate


def reopened(tab, id):
    tab.call("open", id)
    return lines(tab.until("state.loaded && !state.busy"))


@pytest.mark.parametrize("leave", [("open", "another"), ("newChat",)], ids=["past", "new"])
def test_a_running_tool_finishes_while_another_chat_is_used(rig, leave):
    rig.model.script(Call("order", {"name": "a"}), "Hello.", "Ordered.")
    hold, tab = rig.effects.hold("a"), rig.tab()
    tab.call("send", "Order")
    tab.wait_for(rig.effects.reached["a"])
    left = tab.state["id"]
    tab.call(*leave)
    assert tab.ask("Hi") == ["Hi", "Hello."]
    hold.set()
    assert reopened(tab, left) == ["Order", "order:ok", "Ordered."]


def test_new_chat_in_another_tab_leaves_the_answer_and_the_approval_alone(rig):
    gate = Gate()
    rig.model.script(["Wait.", gate, Call("pay", {"name": "a"})], "Paid.")
    tab = rig.tab("Object.defineProperty(document, 'hidden', {value: true})")
    tab.call("send", "Pay")
    left = tab.until("state.draft")["id"]
    other = rig.tab()
    for condition in ("state.draft", "state.questions.length"):
        other.call("open", left)
        other.until(condition)
        other.call("newChat")
        other.until("!Object.keys(localStorage).some((key) => key.includes(site + ' outbox'))")
        gate.set()
    tab.call("answer", tab.question()["question_id"], "approve")
    assert lines(tab.at_rest()) == ["Pay", "Wait.", "pay:ok", "Paid."]


@pytest.mark.parametrize("then", ["", "location.assign('b.html')"], ids=["stays", "navigates"])
def test_an_approval_given_just_before_a_new_chat_runs(rig, then):
    rig.model.script(Call("pay", {"name": "a"}), "Paid.")
    tab = rig.tab()
    tab.call("send", "Pay")
    tab.question()
    tab.reload()
    left = tab.state["id"]
    tab.page.evaluate(f"chat.answer('q1', 'approve'); chat.newChat(); {then}")
    tab.wait_for(rig.effects.reached["a"])
    assert reopened(tab, left) == ["Pay", "pay:ok", "Paid."]
    assert rig.effects.counts == {"a": 1}
