import asyncio
import dataclasses
import random
from collections import Counter

import pytest

from pagehand import Agent, Context, Hooks, Limits, RunError, tool
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import Hang, assert_acceptable, outcomes, reply, results


def once(*calls):
    """A model that makes these calls, and then repeats their results."""

    def respond(request):
        found = results(request.messages)
        parts = [" ".join(result.content for result in found)] if found else calls
        return reply(*parts, tokens=(10, 1))

    return ScriptedModel(respond)


async def test_a_child_is_a_tool_with_one_argument_and_its_usage_counts_once():
    child = Agent(name="researcher", model=ScriptedModel([reply("Found", tokens=(100, 5))]))
    model = once(call("researcher", prompt="Look"))
    result = await Agent(model=model, tools=[child.as_tool()]).run("Go")
    assert list(model.requests[0].tools[0].parameters["properties"]) == ["prompt"]
    assert [message.text for message in child.model.requests[0].messages] == ["Look"]
    assert (result.output, result.usage.requests, result.usage.input_tokens) == ("Found", 3, 120)


async def test_an_agent_run_inside_a_tool_is_a_child_and_inherits():
    @tool
    def where(context: Context[str]):
        return f"{context.data} {context.scope.depth} {context.scope.parent.name}"

    child = Agent(name="child", tools=[where], limits=Limits(output_tokens=900))

    @tool
    async def research():
        return (await child.run("Look")).output

    model = ScriptedModel([call("research"), call("where"), "Found", "Done"])
    agent = Agent(model=model, tools=[research], limits=Limits(output_tokens=50))
    assert (await agent.run("Go", data="Ada")).usage.requests == 4
    assert results(model.requests[2].messages)[0].text == "Ada 1 agent"
    assert {request.max_output_tokens for request in model.requests} == {50}


async def test_depth_is_bounded():
    depths = []

    @tool
    async def deeper(context: Context[None]):
        depths.append(context.scope.depth)
        return (await agent.run("Again")).output

    agent = Agent(model=once(call("deeper")), tools=[deeper])
    assert "limit depth" in (await agent.run("Go")).output
    assert depths == [0, 1, 2, 3]


async def test_the_parents_deadline_cancels_a_child_with_a_longer_one():
    hang = Hang()
    child = Agent(name="child", model=ScriptedModel([hang]), limits=Limits(seconds=600))

    async def expire(context, request):
        top = context.scope.parent
        asyncio.get_running_loop().call_soon(top.timeout.reschedule, 0)

    child = dataclasses.replace(child, hooks=Hooks(before_request=expire))
    model = once(call("child", prompt="x"))
    agent = Agent(model=model, tools=[child.as_tool()], limits=Limits(seconds=300))
    with pytest.raises(RunError, match="seconds"):
        await agent.run("Go")
    assert hang.cancelled


async def test_a_child_does_not_outlive_the_call_that_started_it():
    hang, tasks = Hang(), []

    @tool
    async def fire_and_forget():
        tasks.append(asyncio.create_task(Agent(model=ScriptedModel([hang])).run("x")))
        await hang.reached.wait()

    await Agent(model=once(call("fire_and_forget")), tools=[fire_and_forget]).run("Go")
    await asyncio.wait(tasks)
    assert hang.cancelled


async def test_a_failed_childs_unknown_effect_is_unknown_to_its_parent_too():
    @tool(timeout=0.01)
    async def slow():
        await Hang()()

    child = Agent(name="child", model=once(call("slow")), tools=[slow], limits=Limits(requests=1))
    result = await Agent(model=once(call("child", prompt="x")), tools=[child.as_tool()]).run("Go")
    assert outcomes(result.messages) == ["unknown"]


async def test_a_parent_hears_what_its_failed_child_had_already_done():
    pay = tool(name="pay")(lambda: "Paid")
    child = Agent(name="child", model=once(call("pay")), tools=[pay], limits=Limits(requests=1))
    result = await Agent(model=once(call("child", prompt="x")), tools=[child.as_tool()]).run("Go")
    assert "already run pay" in result.output


async def test_a_child_leaves_its_parent_the_request_for_a_last_answer():
    endless = ScriptedModel(lambda request: call("nothing", n=len(request.messages)))
    child = Agent(name="child", model=endless)
    limits = Limits(requests=5, answer_at_limit=True)
    agent = Agent(model=once(call("child", prompt="x")), tools=[child.as_tool()], limits=limits)
    assert (await agent.run("Go")).usage.requests == 5


class Tree:
    """Random agents whose models and tools keep their own count of what really happened."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.requests, self.calls, self.tokens = Counter(), Counter(), Counter()
        self.effects, self.scopes, self.names = [], {}, 0

    async def pause(self):
        for _ in range(self.rng.randrange(3)):
            await asyncio.sleep(0)

    def lineage(self, scope):
        self.scopes[scope.run] = scope
        return [scope, *self.lineage(scope.parent)] if scope.parent else [scope]

    def agent(self, depth):
        rng = self.rng
        self.names += 1
        name = f"agent{self.names}"

        async def effect(context: Context[None]):
            await self.pause()
            self.effects.append((context.call.name, self.lineage(context.scope)))

        children = [self.agent(depth - 1) for _ in range(rng.randint(1, 2) if depth else 0)]
        tools = [tool(name=n)(effect) for n in "ab"] + [child.as_tool() for child in children]

        async def respond(request):
            await self.pause()
            calls = [
                call(each.name, prompt="Task") if each.agent else call(each.name)
                for each in rng.choices(tools, k=rng.randint(0, 4))
            ]
            return reply(*(calls or ["Done"]), tokens=(rng.randint(1, 99), 0))

        def count_response(context, response):
            for scope in self.lineage(context.scope):
                self.requests[scope.run] += 1
                self.tokens[scope.run] += response.tokens.input

        def count_call(context, result):
            self.calls.update(scope.run for scope in self.lineage(context.scope))

        return Agent(
            name=name,
            model=ScriptedModel(respond),
            tools=tools,
            permissions={n: rng.choice(["allow", "allow", "allow", "ask", "deny"]) for n in "ab"},
            limits=Limits(requests=rng.randint(1, 25), tool_calls=rng.randint(1, 25), repeats=None),
            hooks=Hooks(
                before_request=lambda *_: self.pause(),
                before_tool=lambda *_: self.pause(),
                after_response=count_response,
                after_tool=count_call,
            ),
        )


async def test_random_trees_never_overspend_or_widen_a_permission_and_their_totals_add_up():
    effects = runs = exhausted = 0
    for seed in range(60):
        tree = Tree(seed)
        try:
            messages = (await tree.agent(depth=3).run("Go")).messages
        except RunError as error:
            assert error.cause == "limit", seed
            messages, exhausted = error.partial.messages, exhausted + 1
        assert_acceptable(messages)
        for run, scope in tree.scopes.items():
            usage, limits = scope.usage, scope.agent.limits
            assert usage.requests == tree.requests[run] <= limits.requests, seed
            assert usage.tool_calls == tree.calls[run] <= limits.tool_calls, seed
            assert usage.input_tokens == tree.tokens[run], seed
        for name, lineage in tree.effects:
            assert {scope.agent.permissions[name] for scope in lineage} == {"allow"}, seed
        effects, runs = effects + len(tree.effects), runs + len(tree.scopes)
    assert effects > 50 and runs > 150 and exhausted > 10
