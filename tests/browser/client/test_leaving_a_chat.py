"""Going to another chat cuts off no effect, and no answer that another tab shows."""

import pytest

from tests.browser.client.test_chat_storage import FILL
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


def test_a_stuck_tool_that_has_no_effect_does_not_hold_up_a_new_chat(rig):
    rig.model.script(Call("spin", {"name": "a"}), "Hello.")
    tab = rig.tab()
    tab.call("send", "Spin")
    tab.wait_for(rig.effects.reached["a"])
    left = tab.state["id"]
    tab.call("newChat")
    assert tab.ask("Hi") == ["Hi", "Hello."]
    assert reopened(tab, left)[-1] == "ending:cancelled"


def test_a_left_chats_tool_outlasts_a_deletion_and_its_failed_save_is_shown(rig):
    rig.model.script(Call("order", {"name": "a"}), Call("look", {"name": "b"}), "Ordered.")
    holds, tab = [rig.effects.hold(name) for name in "ab"], rig.tab()
    left = tab.state["id"]
    for name, then in [("a", "open"), ("b", "delete")]:
        tab.call("send", name)
        tab.wait_for(rig.effects.reached[name])
        tab.call(then, "another")
    tab.page.workers[0].evaluate(FILL)
    holds[0].set()
    tab.until("state.saving.status === 'failed'")
    tab.page.workers[0].evaluate("free()")
    tab.call("retrySave")
    assert reopened(tab, left) == ["a", "order:ok", "Ordered."]


def test_deleting_all_takes_the_prompts_that_closed_tabs_left(rig):
    tab, other = rig.tab(), rig.tab()
    other.page.evaluate("chat.newChat(), chat.send('Secret'), chat.close()")
    tab.until("Object.values(localStorage).join().includes('Secret')")
    tab.call("deleteAll")
    assert "Secret" not in tab.page.evaluate("Object.values(localStorage).join()")
    tab.reload()
    assert not tab.page.evaluate("wasUnfinished")


def test_a_prompt_that_follows_a_refused_choice_at_once_goes_to_the_earlier_one(rig):
    rig.model.script("One.", "Two.")
    tab = rig.tab()
    local = {"provider": "local", "model": "m", "baseUrl": f"{rig.model.origin}/own"}
    tab.call("choose", local)
    tab.ask("1")
    tab.page.evaluate("chat.choose({provider: 'listed', id: 'gone'}).catch(() => chat.send('2'))")
    assert lines(tab.until("!state.busy || state.inference.needed"))[-1] == "Two."


def test_an_earlier_chat_keeps_its_model_on_the_visitors_server(rig):
    rig.model.script(*[lambda request: request["model"]] * 2)
    tab, local = rig.tab(), {"provider": "local", "baseUrl": rig.model.url}
    tab.call("choose", local | {"model": "first"})
    tab.ask("Who?")
    left = tab.state["id"]
    tab.call("newChat")
    tab.call("choose", local | {"model": "second"})
    reopened(tab, left)
    assert tab.ask("Who?")[-1] == "first"
