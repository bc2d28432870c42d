"""`createAgent`, as a page's own script uses it."""

import json
import re

import pytest

from scripts.cache import ROOT
from tests.support.scripted_server import Call, Failure, Gate


def tool_results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_a_run_yields_its_events_and_result_and_keeps_a_history(rig):
    rig.model.script(
        Call("search_site"), Call("order", {"name": "a"}), ["Or", "dered."], Failure(401)
    )
    page = rig.plain_page()
    page.evaluate("history.replaceState(null, '', '?token=secret#secret')")
    events, history, failure = page.evaluate("""async () => {
        const agent = await createAgent();
        const events = await collect(agent.run("Order it"));
        const history = await agent.history();
        const failure = await collect(agent.run("2")).catch((e) => [e.name, e.cause, e.failure]);
        return [events, history, failure];
    }""")
    assert [event["type"] for event in events[-8:]] == [
        *["tool_started", "tool_finished", "request_started", "text_delta", "text_delta"],
        *["response_received", "run_ended", "result"],
    ]
    assert events[0]["type"] == "run_started"
    assert (events[-1]["output"], events[-1]["usage"]["requests"]) == ("Ordered.", 3)
    assert [m["role"] for m in history] == ["user", *["assistant", "tool"] * 2, "assistant"]
    assert history[0]["page"] == {"url": rig.host.url + "index.html", "title": "Lantern"}
    assert "secret" not in json.dumps(rig.model.requests)
    assert failure[:2] == ["RunError", "model"] and failure[2]["error_kind"] == "key"
    assert rig.effects.counts == {"a": 1}


@pytest.mark.parametrize("ending", ["controller.abort()", "break", "agent.close()"])
def test_ending_a_run_hangs_up_on_the_model(rig, ending):
    gate = Gate()
    rig.model.script(["Once", gate])
    page = rig.plain_page()
    outcome = page.evaluate(f"""async () => {{
        window.agent = await createAgent();
        const controller = new AbortController();
        try {{
            for await (const event of agent.run("Tell", {{ signal: controller.signal }})) {{
                if (event.type === "text_delta") {ending};
            }}
        }} catch (error) {{
            return error.name;
        }}
    }}""")
    assert outcome == {"controller.abort()": "AbortError", "agent.close()": "Error"}.get(ending)
    assert gate.hung_up.wait(90)
    history = page.evaluate("agent.history().catch((error) => error.message)")
    if ending == "agent.close()":
        assert history == "The agent was closed."
    else:
        assert history[-1]["note"]


def test_the_history_outlasts_a_worker_that_had_to_be_ended(rig):
    rig.model.script("Hello.", Call("spin", {"name": "a"}), "Back.")
    texts = rig.plain_page().evaluate("""async () => {
        const agent = await createAgent();
        await collect(agent.run("Hi"));
        for await (const event of agent.run("Spin")) if (event.type === "tool_started") break;
        await collect(agent.run("There?"));
        return (await agent.history()).filter((m) => m.role === "user").map((m) => m.text);
    }""")
    assert texts == ["Hi", "Spin", "There?"]


def test_page_tools_are_validated_approved_and_report_failure(rig):
    calls = [Call("add", {"n": "x"}), Call("add", {"n": 2}), Call("add", {"n": 3})]
    failing = [Call("fail", {"name": "ToolError"}), Call("fail", {"name": "RangeError"})]
    rig.model.script([*calls, *failing, Call("scroll_to"), Call("scroll_to", {"id": "x"})], "Ok.")
    ran = rig.plain_page().evaluate("""async () => {
        const ran = [];
        const agent = await createAgent({
            instructions: "Speak French.",
            tools: [
                { name: "add", description: "Adds.", approval: true,
                  parameters: { type: "object", properties: { n: { type: "integer" } } },
                  execute: ({ n }) => ({ total: ran.push(n) }) },
                { name: "fail", description: "", parameters: { type: "object" },
                  execute: ({ name }) => { throw Object.assign(new Error("detail"), { name }); } },
                { name: "scroll_to", execute() {} },
            ],
        });
        for await (const { question } of agent.run("Go")) {
            if (!question) continue;
            const choice = JSON.parse(question.arguments).n === 2 ? "approve" : "deny";
            agent.answer(question.question_id, choice);
        }
        return ran;
    }""")
    assert ran == [2]
    assert rig.model.requests[0]["messages"][0]["content"] == "Be brief.\n\nSpeak French."
    invalid, added, denied, told, hidden, lacking, nothing = tool_results(rig.model.requests[1])
    assert invalid.startswith("Invalid arguments") and lacking.startswith("Invalid arguments")
    assert (added, nothing) == ('{"total":1}', "(no output)")
    assert denied.startswith("Denied")
    assert (told, hidden) == ("Failed: detail", "Failed: The tool raised RangeError.")


def test_a_page_tool_is_offered_only_where_it_is_and_its_signal_aborts(rig):
    rig.model.script(Call("wait"))
    rig.plain_page().evaluate("""async () => {
        const controller = new AbortController();
        const aborted = Promise.withResolvers();
        function execute(_, { signal }) {
            signal.onabort = aborted.resolve;
            controller.abort();
            return new Promise(() => {});
        }
        const tools = [{ name: "wait", description: "", parameters: { type: "object" }, execute }];
        const agent = await createAgent({ tools });
        await collect(agent.run("Go", { signal: controller.signal })).catch(() => {});
        await aborted.promise;
    }""")
    offered = {tool["function"]["name"] for tool in rig.model.requests[0]["tools"]}
    assert "wait" in offered and "scroll_to" not in offered


def test_the_page_can_supply_inference(rig):
    rig.model.script()
    outcomes = rig.plain_page().evaluate("""async () => {
        const replies = [
            async function* () {
                yield { type: "reasoning", text: "Hm." };
                yield { type: "tool_call", name: "order", arguments: { name: "a" } };
            },
            async function* ({ messages }) {
                yield* [messages.at(-1).content, " \\ud83d", "\\ude42"];
                yield { type: "end", tokens: { input: 1, output: 2 } };
            },
            async () => "Whole.",
            () => { throw new Error("Out of ink."); },
            async function* () { yield { type: "nonsense" }; },
        ];
        const agent = await createAgent({ inference: (request) => replies.shift()(request) });
        const outcome = () =>
            collect(agent.run("Go")).then((e) => e.at(-1).output, (e) => e.message);
        return [await outcome(), await outcome(), await outcome(), await outcome()];
    }""")
    assert outcomes[:3] == ["done 🙂", "Whole.", "Out of ink."]
    assert "malformed" in outcomes[3]
    assert rig.model.requests == []


def test_misuse_is_an_error_that_names_the_remedy(rig):
    rig.model.script("One.", "Two.")
    messages = rig.plain_page().evaluate("""async () => {
        const said = (promise) => promise.then(() => "no error", (error) => error.message);
        const agent = await createAgent();
        const both = await Promise.all(["1", "2"].map((prompt) => collect(agent.run(prompt))));
        return [
            both.map((events) => events.at(-1).output),
            await said(collect(agent.run(" "))),
            await said(collect(agent.run("x".repeat(32_001)))),
            await said((async () => agent.answer("q9", "approve"))()),
            await said(createAgent({ tools: [{ name: "a" }] })),
            await said(createAgent({ tools: [{ name: "a", execute() {} }] })),
        ];
    }""")
    assert messages[0] == ["One.", "Two."]
    expected = ["empty", "Shorten it", "not open", "execute function", "page_tool"]
    for message, words in zip(messages[1:], expected, strict=True):
        assert words in message


def test_a_named_chat_and_its_question_outlast_the_page(rig):
    rig.model.script(Call("pay", {"name": "a"}), "Paid.", "Yes.")
    first = rig.plain_page()
    first.evaluate(
        """async (site) => {
        const events = (await createAgent({ site, chat: "cart" })).run("Pay");
        while ((await events.next()).value.type !== "question_asked");
    }""",
        rig.site_name,
    )
    first.close()
    roles = rig.plain_page().evaluate(
        """async (site) => {
        const agent = await createAgent({ site, chat: "cart" });
        agent.answer(agent.questions[0].question_id, "approve");
        await collect(agent.run("Done?"));
        return (await agent.history()).map((message) => message.role);
    }""",
        rig.site_name,
    )
    assert roles == ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert rig.effects.counts == {"a": 1}


def test_a_failed_start_rejects_with_its_cause(rig):
    manifest = json.loads((rig.host.folder / "pagehand/manifest.json").read_text())
    page = rig.plain_page()
    for missing in ("manifest.json", manifest["entries"]["worker"]):
        rig.host.overrides = {f"pagehand/{missing}": "<p>Not found</p>"}
        assert missing in page.evaluate("createAgent().catch((error) => error.message)")


def test_the_examples_in_the_docs_run(rig):
    examples = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.S)
    rig.model.script(*[reply_for_docs] * 20)
    printed = []
    for number, example in enumerate(examples):
        rig.host.overrides[f"{number}.js"] = (
            200,
            {"Content-Type": "text/javascript"},
            example.encode(),
        )
        page = rig.plain_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.evaluate("() => { window.printed = []; console.log = (text) => printed.push(text); }")
        printed.append(page.evaluate(f"import('/{number}.js').then(() => printed)"))
        page.close()
    assert all(printed) and len(printed) >= 4
    assert ["Theme: dark"] in printed


def reply_for_docs(request):
    offered = {tool["function"]["name"] for tool in request["tools"]}
    if "set_theme" not in offered:
        return "Hello."
    return (tool_results(request) or [Call("set_theme", {"theme": "dark"})])[0]
