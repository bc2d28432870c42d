import json
import random

import pytest
from pydantic import TypeAdapter

from pagehand.session import (
    AssistantMessage,
    CallModel,
    Compaction,
    Entry,
    Limits,
    ModelError,
    OutOfTurn,
    Question,
    Reasoning,
    Rules,
    RunTool,
    Session,
    Text,
    ToolCall,
    ToolResult,
    ToolRule,
    UserMessage,
)
from pagehand.testing import call
from tests.core.helpers import assert_acceptable, outcomes, reply, results

TOOLS = {
    "read": ToolRule(recovery="repeat"),
    "write": ToolRule(),
    "pay": ToolRule(approval=True),
    "child": ToolRule(recovery="resume"),
}
LOG = TypeAdapter(list[Entry])


def started(*calls, **limits):
    session = Session(Rules(tools=TOOLS, limits=Limits(**limits)))
    session.submit("Go")
    if calls:
        session.respond(reply(*calls))
    return session


def test_a_host_drives_a_run_by_hand():
    session = started()
    assert session.pending() == [CallModel("", (UserMessage(text="Go"),))]
    session.respond(reply(call("read", path="a")))
    [work] = session.pending()
    session.finish_tool(work.call_id, "contents")
    session.respond(reply("Done"))
    assert session.pending() == []
    assert session.progress().output == "Done"
    assert [message.role for message in session.history] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


def test_calls_get_their_own_ids_and_results_stand_in_call_order():
    same = ToolCall(name="read", call_id="same")
    session = started(same, same, ToolCall(name="read"))
    ids = [work.call_id for work in session.pending()]
    assert len(set(ids)) == 3 and all(len(i) == 9 and i.isalnum() for i in ids)
    for call_id in reversed(ids):
        session.finish_tool(call_id, call_id)
    assert [result.text for result in results(session.history)] == ids


def test_ids_stay_unique_when_a_history_is_carried_over():
    first = started(call("read"))
    first.cancel()
    second = Session(Rules(tools=TOOLS), first.history)
    second.submit("Again")
    second.respond(reply(call("read")))
    second.cancel()
    assert_acceptable(second.history)


def test_an_unregistered_tool_gets_an_error_and_is_never_offered_as_work():
    session = started(call("shell", command="ls"))
    [result] = results(session.history)
    assert result.outcome == "failed" and "no tool 'shell'" in result.text
    assert isinstance(session.pending()[0], CallModel)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda s: s.submit("Another"),
        lambda s: s.respond(reply("Early")),
        lambda s: s.fail_request(ModelError("rate", "Slow down")),
        lambda s: s.finish_tool("nobody", "x"),
        lambda s: s.finish_tool("c00000001", "twice"),
        lambda s: s.finish_tool("c00000002", "without approval"),
        lambda s: s.start_tool("c00000002"),
        lambda s: s.answer("q1", "approve"),
        lambda s: s.delegate("c00000002", Rules(), "Not running"),
        lambda s: s.time_out("c00000002"),
        lambda s: s.cancel("/nobody"),
    ],
)
def test_input_out_of_turn_raises_and_changes_nothing(misuse):
    session = started(call("read"), call("pay"))
    session.finish_tool("c00000001", "once")
    before = list(session.log), session.pending()
    with pytest.raises(OutOfTurn):
        misuse(session)
    assert (session.log, session.pending()) == before


def test_a_cancel_tells_the_truth_about_each_call():
    session = started(call("write"), call("read"), call("write", n=2))
    session.start_tool("c00000001")
    session.start_tool("c00000002")
    session.cancel()
    assert outcomes(session.history) == ["unknown", "failed", "denied"]
    assert_acceptable(session.history)


@pytest.mark.parametrize(("finish", "cause"), [("length", "cut_off"), ("refusal", "refusal")])
def test_an_unfinished_response_runs_no_tool_and_is_no_answer(finish, cause):
    session = started()
    session.respond(reply("So far", call("write"), finish=finish))
    assert session.pending() == [] and session.progress().failure.cause == cause
    assert session.history[-1].text == "So far"
    assert_acceptable(session.history)


def test_an_interrupted_call_repeats_only_if_it_said_so_then_and_says_so_now():
    log = started(call("read"), call("write"))
    log.start_tool("c00000001")
    log.start_tool("c00000002")
    swapped = {"read": ToolRule(), "write": ToolRule(recovery="repeat")}
    for tools, expected in [(TOOLS, [RunTool, Question]), (swapped, [Question, Question])]:
        session = Session(Rules(tools=tools))
        session.replay(log.log)
        session.recover()
        assert [type(work) for work in session.pending()] == expected


def test_a_repeatable_call_that_keeps_killing_its_host_is_put_to_a_person():
    session = started(call("read"))
    for _ in range(3):
        session.start_tool("c00000001")
        session.recover()
    assert [question.kind for question in session.pending()] == ["interrupted"]


def test_an_interrupted_delegation_that_is_now_forbidden_is_not_reported_as_never_run():
    session = started(call("child"))
    session.start_tool("c00000001")
    session.recover()
    session.finish_tool("c00000001", "Not permitted.", "denied")
    assert outcomes(session.history) == ["unknown"]


def test_a_call_that_the_host_was_ended_for_does_not_run_again():
    session = started(call("read"), call("write"))
    session.start_tool("c00000001")
    session.start_tool("c00000002")
    session.recover(timed_out=["c00000001", "c00000002"])
    assert outcomes(session.history) == ["failed", "unknown"]


def test_retries_back_off_obey_the_provider_and_give_up():
    session, delays = started(model_retries=3), []
    for retry_after in (None, None, 7):
        session.fail_request(ModelError("overload", "Busy", retry_after=retry_after))
        delays.append(session.pending()[0].delay)
    assert delays == [0.5, 1, 7]
    session.fail_request(ModelError("overload", "Busy"))
    assert session.progress().failure.error_kind == "overload"
    assert session.usage.requests == 4


@pytest.mark.parametrize(
    ("error", "text_shown"),
    [
        (ModelError("key", "No"), False),
        (ModelError("quota", "No"), False),
        (ModelError("rate", "No", retry_after=31), False),
        (ModelError("network", "No"), True),
    ],
)
def test_some_failures_are_not_retried(error, text_shown):
    session = started()
    session.fail_request(error, text_shown=text_shown)
    assert session.progress().failure.error_kind == error.kind


def test_opaque_data_and_reasoning_return_only_to_their_provider():
    parts = (Reasoning(text="hm", opaque="signature"), Text(text="Hi", opaque={"id": 1}))
    message = AssistantMessage(parts=parts, provider="one")
    assert message.parts_for("one") == parts
    assert message.parts_for("another") == (Text(text="Hi"),)


def test_prompt_and_call_limits_hold_just_past_their_value():
    Session().submit("x" * 32_000)
    for prompt, problem in [("x" * 32_001, "prompt_chars"), (" \n", "empty")]:
        with pytest.raises(ValueError, match=problem):
            Session().submit(prompt)
    assert len(started(*[call("read")] * 128).pending()) == 128
    assert "128 tool calls" in started(*[call("read")] * 129).progress().failure.message


def test_half_an_emoji_cannot_make_a_log_unsavable():
    session = Session(Rules(tools=TOOLS))
    session.submit("a\ud83d")
    session.respond(
        reply("b\ud83d", ToolCall(name="read", arguments='"\ud83d"', opaque={"x": ["\ud83d"]}))
    )
    session.finish_tool("c00000001", "c\ud83d")
    assert LOG.validate_json(LOG.dump_json(session.log)) == session.log


@pytest.mark.parametrize(
    "tail",
    [
        [AssistantMessage(parts=(ToolCall(name="read", call_id="a"),))],
        [ToolResult(call_id="a", name="read", text="")],
    ],
)
def test_a_history_with_a_call_parted_from_its_result_is_refused(tail):
    with pytest.raises(ValueError, match="result"):
        Session(history=[UserMessage(text="Hi"), *tail])


def random_rules(rng):
    typed = rng.random() < 0.3
    return Rules(
        tools=TOOLS,
        limits=Limits(
            requests=rng.randint(0, 8),
            tool_calls=rng.randint(0, 8),
            repeats=rng.randint(1, 3),
            answer_at_limit=rng.random() < 0.5,
        ),
        compaction=Compaction(
            window=rng.choice([None, 1, 3]),
            results=rng.choice([None, 1, 2]),
            tokens=rng.choice([None, 1, 40]),
        ),
        check_output=(lambda text: None if "1" in text else "Say 1.") if typed else None,
        output_tool=rng.choice([None, "final"]) if typed else None,
    )


def random_input(rng, session):
    runs = [entry.run for entry in session.log[-30:]] or [""]
    run = rng.choice([each for each in runs if session.active(each)] or runs)
    call_id = rng.choice([*session._state.open_calls, f"c{rng.randint(1, 9):08d}"])
    question_id = rng.choice([*(each.question_id for each in session.questions), "q1"])
    names = [*TOOLS, "child", "final", "nonsense"]
    parts = [
        rng.choice([" ", "Text 1", "Text " * 30])
        if rng.random() < 0.3
        else ToolCall(
            name=rng.choice(names),
            call_id=rng.choice(["", "same"]),
            arguments=json.dumps({"n": rng.randint(0, 1)}),
        )
        for _ in range(rng.randint(0, 3))
    ]
    finish = rng.choices(["stop", "length", "refusal"], [12, 1, 1])[0]
    error = ModelError(rng.choice(["rate", "overflow", "key"]), "Failed")
    inputs = [
        (5, lambda: session.submit("Prompt")),
        (2, lambda: session.start_request(run)),
        (8, lambda: session.respond(reply(*parts, finish=finish), run)),
        (2, lambda: session.fail_request(error, run)),
        (5, lambda: session.start_tool(call_id)),
        (6, lambda: session.finish_tool(call_id, "Result " * 9, rng.choice(["ok", "retry"]))),
        (2, lambda: session.ask(call_id, "{}", "digest")),
        (4, lambda: session.answer(question_id, rng.choice(["approve", "deny", "done", "retry"]))),
        (4, lambda: session.delegate(call_id, random_rules(rng), "Task")),
        (1, lambda: session.time_out(call_id)),
        (1, session.recover),
        (1, lambda: session.cancel(run)),
    ]
    return rng.choices([act for _, act in inputs], [weight for weight, _ in inputs])[0]


@pytest.mark.parametrize("block", range(6))
def test_random_inputs_keep_every_promise_and_replay_to_the_same_state(block):
    seen = set()
    for seed in range(block * 25, block * 25 + 25):
        rng = random.Random(seed)
        rules = random_rules(rng)
        session = Session(rules)
        for _ in range(150):
            before = len(session.log), session.history, session.pending()
            try:
                random_input(rng, session)()
            except (OutOfTurn, ValueError):
                assert (len(session.log), session.history, session.pending()) == before, seed
            assert session.history[: len(before[1])] == before[1], seed
            for work in session.pending():
                if isinstance(work, CallModel):
                    assert_acceptable(work.messages, ended=False)
                elif isinstance(work, RunTool):
                    assert work.call.name in TOOLS, seed
            for entry in session.log[before[0] :]:
                if entry.type == "run_ended":
                    assert_acceptable(session.progress(entry.run).messages)
            state = session._state
            in_flight = any(r.requesting for r in state.active.values()) or any(
                each.running for each in state.open_calls.values()
            )
            assert not session.active() or session.pending() or in_flight, seed

        replayed = Session(rules)
        replayed.replay(LOG.validate_json(LOG.dump_json(session.log)))
        assert replayed._state == session._state, seed
        assert replayed.pending() == session.pending(), seed
        if session.active():
            session.cancel()
        assert not session._state.active and not session._state.open_calls, seed
        assert_acceptable(session.history)
        seen.update(entry.type for entry in session.log)
    assert len(seen) == 12, "The inputs no longer reach every kind of entry."
