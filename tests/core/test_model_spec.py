"""What a model says about itself, and how a stored chat finds its model by that."""

import pytest

from pagehand import Agent
from pagehand.conversation import Conversation
from pagehand.conversation._models import Models
from pagehand.models import Fallback, InBrowser, OpenAIChat, OpenAIResponses, SearchAnswers
from pagehand.models._search_answers import with_default_model
from pagehand.session import ModelLabel, ModelSpec
from pagehand.store import MemoryStore
from pagehand.testing import ScriptedModel

HERE, THERE = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


def test_an_adapter_with_only_an_id_and_a_stream_gets_the_defaults():
    class Bare:
        id, stream = "bare", print

    assert ModelSpec.of(Bare()) == ModelSpec(id="bare", destination="bare")
    both = ModelSpec.of(Fallback(Bare(), OpenAIChat("m", HERE)))
    assert (both.destination, both.origins) == (f"bare or {HERE}", ("http://127.0.0.1:1",))


def test_search_answers_bring_their_tools_from_any_depth():
    model = Fallback(OpenAIChat("m", HERE), Fallback(OpenAIChat("m", THERE), SearchAnswers()))
    assert "search_site" in with_default_model(Agent(model=model)).tools_by_name


def test_one_id_at_two_destinations_is_two_models_and_an_old_label_still_finds_the_device():
    eu, us, device = ScriptedModel([]), ScriptedModel([]), InBrowser("new.gguf")
    eu.destination, us.destination = "eu", "us"
    assert Models(eu, us).find(ModelSpec.of(us).label) is us
    assert Models(eu).find(ModelSpec.of(us).label) is None
    assert Models(eu, device).find(ModelLabel(id="browser:old")) is device


def answering(model):
    """It describes itself as before, and answers with its name."""
    model.stream = ScriptedModel(lambda _: model.name).stream
    return model


@pytest.mark.parametrize(
    ("before", "now", "answered_by"),
    [
        (OpenAIChat("b", HERE), [OpenAIChat("a", HERE), OpenAIChat("b", HERE)], "b"),
        (OpenAIChat("b", HERE), [OpenAIChat("b", THERE), OpenAIChat("c", HERE)], "c"),
        (OpenAIChat("b", HERE), [OpenAIResponses("c", HERE)], "c"),
        (InBrowser("old.gguf"), [OpenAIChat("a", HERE), InBrowser("new.gguf")], "new"),
        (OpenAIChat("b", HERE), [OpenAIChat("b", THERE)], None),
        (InBrowser("old.gguf"), [Fallback(OpenAIChat("a", HERE), InBrowser("old.gguf"))], None),
    ],
)
async def test_a_chat_goes_on_with_its_own_model_or_one_at_its_destination(
    before, now, answered_by
):
    store, now = MemoryStore(), list(map(answering, now))
    for model, others in [(answering(before), []), (now[0], now[1:])]:
        chat = await Conversation.open(Agent(model=model), store=store, id="chat", models=others)
        await chat.send("Who?")
        head = await chat.wait()
        await chat.close()
    if answered_by:
        assert (chat.result().output, head.label.name) == (answered_by, answered_by)
    else:
        assert (head.status, head.model) == ("needs_model", before.id)
