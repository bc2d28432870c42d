"""The visitor's data, and storage that is full, blocked, damaged or from a newer version."""

import json
import random

import pytest

from tests.support.headless import Tab, lines
from tests.support.scripted_server import Call, Gate

STORED = """async ([kind, change]) => {
    const settled = (r) => new Promise((done) => (r.onsuccess = () => done(r.result)));
    const database = await settled(indexedDB.open("pagehand"));
    const store = database.transaction("entries", "readwrite").objectStore("entries");
    const range = IDBKeyRange.bound([site], [site, []]);
    const last = (await settled(store.getAllKeys(range))).findLast((key) => key[1] === kind);
    if (change) {
        const text = eval(change)(await settled(store.get(last)));
        text === null ? store.delete(last) : store.put(text, last);
    }
    const values = await settled(store.getAll(range));
    database.close();
    return values;
}"""
NEWER = "(text) => JSON.stringify({ ...JSON.parse(text), version: 2 })"
CUT_SHORT = "(text) => text.slice(0, -9)"
# A real quota cannot be made to fail at a chosen write, and then to recover.
FILL = """() => {
    const { put } = IDBObjectStore.prototype;
    self.free = () => void (IDBObjectStore.prototype.put = put);
    IDBObjectStore.prototype.put = () => { throw new DOMException("", "QuotaExceededError"); };
}"""


def stored(tab, kind=None, change=None):
    return tab.page.evaluate(STORED, [kind, change])


def in_worker(rig, tab, code):
    """What this Python's `async def main()` returns in the tab's worker."""
    rig.model.script(Call("probe", {"code": code}), "Done.")
    assert tab.ask("Probe")[-2] == "probe:ok"
    return json.loads(tab.state["items"][-2]["result"])


def test_the_store_passes_the_conformance_suite(rig):
    code = """
from pagehand.store import Key, conformance

async def main():
    store = IndexedDBStore()
    for check in conformance.CHECKS:
        await check(store)
        for namespace in ("site", "site/", "sit", "SITE"):
            for id in await store.heads(namespace):
                await store.delete(Key(namespace, id))
    return len(conformance.CHECKS)
"""
    assert in_worker(rig, rig.tab(), code) >= 8


def test_updates_reach_another_pubsub_and_no_proxy_is_left_behind(rig):
    code = """
from pagehand.events import DeltaReceived
from pagehand.conversation import Update
from pagehand.store import Commit, Key

async def main():
    sender, receiver, store = BroadcastPubSub(), BroadcastPubSub(), IndexedDBStore()
    for _ in range(20):
        heard = asyncio.Queue()
        unsubscribe = receiver.subscribe("topic", heard.put_nowait)
        update = Update("chat", [DeltaReceived(type="text_delta", text="é")], [])
        sender.publish("topic", update)
        assert await heard.get() == update
        unsubscribe()
        key = Key("own", "log")
        (await store.lock(key))()
        await store.append(key, len(await store.load(key)), Commit("", ""))
    gc.collect()
    # A leaked proxy keeps its Python object alive.
    kinds = ("coroutine", "PyodideTask", "PyodideFuture", "partial", "Queue", "JsProxy")
    return sum(type(each).__name__ in kinds for each in gc.get_objects())
"""
    tab = rig.tab()
    counts = [in_worker(rig, tab, code) for _ in range(4)]
    assert counts[-1] <= counts[1]


def test_chats_can_be_exported_and_deleted_even_while_another_tab_writes(rig):
    gate = Gate()
    rig.model.script("One.", "Two.", ["Thr", gate])
    tab, neighbour = rig.tab(), rig.tab(site_name=rig.site_name + "other/")
    tab.ask("1")
    first = tab.state["id"]
    tab.call("newChat")
    tab.ask("2")
    neighbour.page.evaluate("""async () => {
        const request = indexedDB.open("pagehand");
        await new Promise((done) => (request.onsuccess = done));
        const transaction = request.result.transaction("entries", "readwrite");
        transaction.objectStore("entries").put("kept", [site, "head"]);
    }""")
    (exported,) = json.loads(tab.call("export", first))["chats"]
    assert lines(exported) == ["1", "One."] and exported["log"][0]["position"] == 0
    assert len(json.loads(tab.call("export"))["chats"]) == 2
    tab.call("delete", first)
    assert [chat["head"]["title"] for chat in tab.call("list")] == ["2"]

    tab.call("send", "3")
    tab.until("state.draft")
    other = rig.tab()
    other.call("deleteAll")
    assert gate.hung_up.wait(90)
    tab.until("state.loaded && !state.items.length && !state.busy")
    assert (stored(tab), stored(neighbour)) == ([], ["kept"])


@pytest.mark.parametrize(
    ("kind", "change", "code"),
    [
        ("head", CUT_SHORT, "damaged"),
        ("head", NEWER, "newer"),
        ("item", "() => '{}'", "damaged"),
        ("record", CUT_SHORT, "damaged"),
        ("record", "() => null", "damaged"),
        ("record", NEWER, "newer"),
    ],
    ids=["cut head", "newer head", "empty item", "cut record", "lost record", "newer record"],
)
def test_unreadable_data_is_reported_and_left_and_a_new_chat_works(rig, kind, change, code):
    rig.model.script("One.", "Two.")
    tab = rig.tab()
    tab.ask("1")
    before = stored(tab, kind, change)
    tab.reload()
    tab.call("send", "2")
    error = tab.until("state.error?.text")["error"]
    assert (error["code"], error["text"]) == (code, "2") and "new chat" in error["message"]
    assert stored(tab) == before
    tab.call("newChat")
    assert tab.ask("2") == ["2", "Two."]
    assert set(before) < set(stored(tab))
    assert len(tab.call("list")) == len(json.loads(tab.call("export"))["chats"]) == 2


def test_full_storage_holds_the_run_until_the_visitor_retries_or_goes_on(rig):
    rig.model.script("One.", Call("order", {"name": "a"}), "Two.", "Three.", "Four.")
    tab = rig.tab()
    tab.ask("1")
    follower = rig.tab()
    worker = tab.page.workers[0]
    worker.evaluate(FILL)
    before = stored(tab)
    tab.call("send", "2")
    assert "full" in tab.until("state.saving.status === 'failed'")["saving"]["message"]
    assert (stored(tab), len(rig.model.requests)) == (before, 1)
    worker.evaluate("free()")
    follower.until("state.saving.status === 'failed'")
    follower.call("retrySave")
    assert lines(tab.at_rest())[2:] == ["2", "order:ok", "Two."]

    worker.evaluate(FILL)
    before = stored(tab)
    tab.call("send", "3")
    tab.until("state.saving.status === 'failed'")
    tab.call("continueUnsaved")
    assert lines(tab.at_rest())[-2:] == ["3", "Three."]
    assert tab.ask("4")[-2:] == ["4", "Four."]
    assert tab.state["saving"]["status"] == "off"
    assert [chat["head"]["position"] for chat in tab.call("list")] == [
        tab.state["head"]["position"]
    ]
    assert lines(follower.until("state.saving.status === 'ok' && !state.busy"))[-1] == "Two."
    assert stored(tab) == before


@pytest.mark.parametrize("notes", ["kept", "refused"])
def test_a_call_runs_in_the_unsaved_copy_or_not_at_all_and_never_twice(rig, notes):
    gate = Gate()
    rig.model.script([gate, Call("order", {"name": "a"})], "Ordered.", "Again.")
    tab = rig.tab()
    tab.call("send", "Order")
    tab.wait_for(gate.reached)
    tab.page.workers[0].evaluate(FILL)
    gate.set()
    tab.until("state.saving.status === 'failed'")
    if notes == "refused":
        tab.page.evaluate("void (Storage.prototype.setItem = () => { throw new Error(); })")
    tab.call("continueUnsaved")
    copy = lines(tab.at_rest())
    tab.reload()
    saved = lines(tab.at_rest())
    if notes == "kept":
        assert (copy, saved) == (["Order", "order:ok", "Ordered."], ["Order", "ending:cancelled"])
        assert rig.effects.counts == {"a": 1}
    else:
        assert (copy[-1], rig.effects.counts) == ("ending:cancelled", {})


def test_the_stored_chat_does_not_say_that_a_call_of_its_copy_never_ran(rig):
    rig.model.script(Call("pay", {"name": "a"}), "Paid.")
    tab = rig.tab()
    tab.call("send", "Pay")
    question = tab.question()
    tab.page.workers[0].evaluate(FILL)
    tab.call("answer", question["question_id"], "approve")
    tab.until("state.saving.status === 'failed'")
    tab.call("continueUnsaved")
    assert lines(tab.at_rest()) == ["Pay", "pay:ok", "Paid."]
    tab.reload()
    assert lines(tab.at_rest()) == ["Pay", "pay:unknown", "ending:cancelled"]


def test_an_answer_that_the_real_quota_has_no_room_for_is_not_lost(rig, context):
    answer = random.Random(1).randbytes(200_000).hex()
    rig.model.script(answer)
    tab = Tab(context, rig.host.url)
    quota = {"origin": rig.host.origin, "quotaSize": 100_000}
    context.new_cdp_session(tab.page).send("Storage.overrideQuotaForOrigin", quota)
    tab.call("send", "1")
    assert "full" in tab.until("state.saving.status === 'failed'")["saving"]["message"]
    tab.call("continueUnsaved")
    assert lines(tab.at_rest()) == ["1", answer]


def test_with_storage_blocked_the_visitor_is_told_and_can_go_on(rig):
    rig.model.script("One.", "Two.")
    tab = rig.tab("""
        for (const name of ["indexedDB", "localStorage", "sessionStorage"]) {
            const get = () => { throw new DOMException("Access is denied.", "SecurityError"); };
            Object.defineProperty(window, name, { get });
        }
    """)
    tab.call("send", "1")
    assert "blocks" in tab.until("state.saving.status === 'failed'")["saving"]["message"]
    tab.call("continueUnsaved")
    assert lines(tab.at_rest()) == ["1", "One."]
    assert tab.ask("2") == ["1", "One.", "2", "Two."]
    assert tab.state["saving"]["status"] == "off"


def test_a_newer_database_is_left_alone(rig, context):
    page = context.new_page()
    page.goto(rig.host.url)
    page.evaluate("new Promise((done) => (indexedDB.open('pagehand', 2).onsuccess = done))")
    saving = Tab(context, rig.host.url).state["saving"]
    assert saving["status"] == "failed" and "newer version" in saving["message"]
    assert page.evaluate("indexedDB.databases()") == [{"name": "pagehand", "version": 2}]
