import asyncio
import datetime
import itertools
from functools import partial
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from pagehand import (
    Agent,
    Cited,
    Context,
    EffectUnknown,
    Hooks,
    Limits,
    Retry,
    SchemaTool,
    Source,
    ToolError,
    tool,
)
from pagehand.session import ToolCall
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import Hang, outcomes, results


async def run(tools, *calls, ask=None, data=None, **options):
    """The results that the model reads after making these calls."""
    model = ScriptedModel([list(calls), "Done"])
    await Agent(model=model, tools=tools, **options).run("Go", ask=ask, data=data)
    return results(model.requests[1].messages)


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool
    def pay(amount: Annotated[int, Field(gt=0)]):
        paid.append(amount)

    return pay


class Place(BaseModel):
    city: str


async def test_the_schema_comes_from_hints_and_the_docstring():
    @tool
    def book(context: Context[str], place: Place, json: Literal["a", "b"] = "a"):
        """Book a trip.

        Args:
            place (Place): Where to go,
                and back.
            json: The class.
        """

    @tool
    def rest(days: int):
        """Rest.

        :param int days: How long.
        """

    spec = await book.describe()
    assert spec.description == "Book a trip."
    assert spec.parameters["required"] == ["place"]
    assert spec.parameters["properties"] == {
        "place": {"$ref": "#/$defs/Place", "description": "Where to go, and back."},
        "json": {"enum": ["a", "b"], "type": "string", "default": "a", "description": "The class."},
    }
    spec = await rest.describe()
    assert (spec.description, spec.parameters["properties"]["days"]["description"]) == (
        "Rest.",
        "How long.",
    )


async def test_a_tool_gets_typed_arguments_and_its_context():
    @tool
    def plan(context: Context[str], place: Place, day: datetime.date):
        return [context.data, context.scope.name, context.call.name, place.city, day.year]

    [result] = await run([plan], call("plan", place={"city": "Oslo"}, day="2027-01-02"), data="Ada")
    assert result.text == '["Ada","agent","plan","Oslo",2027]'


async def test_partials_methods_and_callable_objects_are_tools():
    class Shop:
        def price(self, item: "str", context: "Context | None" = None) -> "Unknown":  # noqa: F821
            return f"{item} {context.data}"

        async def __call__(self, item: str):
            return item

    def lookup(item: str, key: str):
        """Look it up."""
        return f"{item} {len(key)}"

    tools = [tool(Shop().price), tool(Shop()), tool(partial(lookup, key="sk-secret"))]
    calls = [call(each.name, item="tea") for each in tools]
    found = await run(tools, *calls, call("lookup", item="tea", key="mine"), data="Ada")
    assert [result.text for result in found[:3]] == ["tea Ada", "tea", "tea 9"]
    assert found[3].outcome == "invalid_arguments"
    spec = await tools[2].describe()
    assert spec.description == "Look it up." and "sk-secret" not in repr(spec)


async def test_a_hint_that_gives_no_schema_names_its_tool():
    @tool
    def find(place: "Nowhere"): ...  # noqa: F821

    with pytest.raises(TypeError, match=r"tool find.*Nowhere"):
        await find.describe()


async def test_a_tool_gets_the_very_arguments_that_were_approved():
    class Order(BaseModel):
        reference: int = Field(default_factory=itertools.count().__next__)

    @tool(approval=True)
    def place(order: Order):
        return order.reference

    seen = []
    [result] = await run(
        [place], call("place", order={}), ask=lambda q: not seen.append(q.arguments)
    )
    assert (seen, result.text) == (['{"order":{"reference":0}}'], "0")


def test_signatures_that_a_model_cannot_call_are_refused():
    with pytest.raises(TypeError, match="named parameters"):
        tool(name="star")(lambda *args: None)
    with pytest.raises(ValueError, match="ASCII"):
        tool(lambda: None)


async def test_the_five_outcomes_differ_in_events_and_in_what_the_model_reads():
    @tool
    def act(how: Literal["retry", "fail", "drop"]):
        raise {"retry": Retry, "fail": ToolError, "drop": EffectUnknown}[how]("Because.")

    calls = [call("secret"), *(call("act", how=how) for how in ("bad", "retry", "fail", "drop"))]
    model = ScriptedModel([calls, "Done"])
    tools = [act, tool(name="secret")(lambda: None)]
    agent = Agent(model=model, tools=tools, permissions={"secret": "deny"})
    finished = [e.result async for e in agent.stream("Go") if e.type == "tool_finished"]
    read = results(model.requests[1].messages)
    assert outcomes(read) == ["denied", "invalid_arguments", "retry", "failed", "unknown"]
    assert sorted(finished, key=lambda result: result.call_id) == read
    assert len({result.content.partition(":")[0] for result in read}) == 5
    assert [spec.name for spec in model.requests[0].tools] == ["act"]


@pytest.mark.parametrize(
    "arguments",
    ['{"amount": 0}', '{"amount": 1, "x": 1}', '{"amount": ', "[1]", '{"amount": NaN}', "[" * 9999],
    ids=range(6),
)
async def test_bad_arguments_have_no_effect(pay, paid, arguments):
    assert outcomes(await run([pay], ToolCall(name="pay", arguments=arguments))) == [
        "invalid_arguments"
    ]
    assert paid == []


async def test_arguments_may_nest_to_the_limit_and_no_further():
    take = tool(name="take")(lambda value: None)
    calls = [
        ToolCall(name="take", arguments=f'{{"value": {"[" * n}{"]" * n}}}') for n in (200, 201)
    ]
    assert outcomes(await run([take], *calls)) == ["ok", "invalid_arguments"]


async def test_arguments_are_validated_and_permitted_after_hooks(pay, paid):
    hooks = Hooks(before_tool=lambda _, arguments: {"amount": arguments["amount"] - 10})
    small = {"pay": lambda arguments: "allow" if arguments["amount"] < 5 else "deny"}
    calls = [call("pay", amount=amount) for amount in (3, 12, 20)]
    found = await run([pay], *calls, hooks=hooks, permissions=small)
    assert (outcomes(found), paid) == (["invalid_arguments", "ok", "denied"], [2])


@pytest.mark.parametrize("error", [RuntimeError, SystemExit, StopIteration, TimeoutError])
async def test_an_exceptions_text_never_reaches_the_model(error):
    @tool
    def leak():
        raise error("sk-secret")

    [result] = await run([leak], call("leak"))
    assert result.outcome == "failed"
    assert "sk-secret" not in result.content and "Traceback" not in result.content


async def test_a_failing_redactor_withholds_the_result():
    hooks = Hooks(after_tool=lambda *_: 1 / 0)
    [result] = await run([tool(name="read")(lambda: "sk-secret")], call("read"), hooks=hooks)
    assert result.outcome == "ok" and "sk-secret" not in result.content


async def test_calls_run_together_and_their_results_keep_call_order():
    second_done = asyncio.Event()

    @tool
    async def step(n: int):
        if n == 1:
            await second_done.wait()
        second_done.set()
        return n

    assert [r.text for r in await run([step], call("step", n=1), call("step", n=2))] == ["1", "2"]


@pytest.mark.parametrize(("repeatable", "outcome"), [(False, "unknown"), (True, "failed")])
async def test_a_timeout_has_an_unknown_effect_unless_the_tool_is_repeatable(repeatable, outcome):
    hang = Hang()

    @tool(timeout=0.01, repeatable=repeatable)
    async def slow():
        await hang()

    assert outcomes(await run([slow], call("slow"))) == [outcome]
    assert hang.cancelled


async def test_a_long_result_is_cut_visibly_and_keeps_its_sources():
    source = Source(url="https://example.org", title="Page")
    read = tool(name="read")(lambda n: Cited("x" * n, [source]))
    whole, cut = await run([read], call("read", n=20_000), call("read", n=20_001))
    assert whole.text == "x" * 20_000
    assert cut.text == "x" * 20_000 + "\n[Cut: 1 more characters]" and cut.sources == (source,)


@pytest.mark.parametrize(
    ("permissions", "ask", "ran"),
    [
        ({"p*": "ask"}, None, False),
        ({"p*": "ask"}, lambda question: True, True),
        ({"p*": "ask"}, lambda question: "no", False),
        ({"pay": "allow", "*": "deny"}, None, True),
        ({"other": "allow", "*": "deny"}, lambda question: True, False),
        ({"pay": lambda arguments: arguments["missing"]}, None, False),
        ({"pay": lambda arguments: True}, None, False),
    ],
)
async def test_permissions(pay, paid, permissions, ask, ran):
    found = await run([pay], call("pay", amount="7"), permissions=permissions, ask=ask)
    assert (outcomes(found), paid) == ((["ok"], [7]) if ran else (["denied"], []))


async def test_each_call_needs_its_own_approval_whatever_the_permissions_or_the_model_say():
    asked, sent = [], []
    send = tool(name="send", approval=True)(lambda to, approved=False: sent.append(to))

    async def ask(question):
        asked.append(question.arguments)
        return len(asked) == 1

    calls = [call("send", to="a"), call("send", to="a"), call("send", to="b", approved=True)]
    await run([send], *calls, permissions={"*": "allow"}, ask=ask)
    assert asked == ['{"to":"a","approved":false}'] * 2 + ['{"to":"b","approved":true}']
    assert sent == ["a"]


async def test_waiting_for_a_person_does_not_use_up_the_time_limit(pay):
    deadlines = []
    hooks = Hooks(before_tool=lambda context, _: deadlines.append(context.scope.timeout))

    async def ask(question):
        deadlines[:] = [deadlines[0], deadlines[0].when()]
        return True

    limits = Limits(seconds=600)
    await run(
        [pay], call("pay", amount=1), permissions={"*": "ask"}, ask=ask, hooks=hooks, limits=limits
    )
    assert deadlines[1] is None


async def test_a_schema_tool_is_validated_like_any_other():
    async def echo(arguments):
        return arguments

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    broken = SchemaTool("broken", "", {"$ref": "#/missing"}, echo)
    tools = [SchemaTool("echo", "Echo.", schema, echo), broken]
    found = await run(tools, call("echo", n=1), call("echo", n="one"), call("broken"))
    assert outcomes(found) == ["ok", "invalid_arguments", "failed"]
    assert found[0].text == '{"n":1}' and "$.n" in found[1].text
