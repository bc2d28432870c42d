"""A writer, a reviewer and the visitor work on one draft, in the browser.

pagehand build SITE --agent examples/writing_room.py --inject

It talks to Ollama on the visitor's machine. The draft is kept in the visitor's browser.
"""

from collections.abc import AsyncGenerator

from pydantic import BaseModel

from pagehand import Agent, RunError
from pagehand.browser import IndexedDBStore
from pagehand.models import OpenAIChat
from pagehand.room import Person, Room
from pagehand.session import Delta, ModelError, ModelRequest, ModelResponse, Text

model = OpenAIChat("llama3.2", base_url="http://localhost:11434/v1")
writer = Agent(
    name="writer",
    model=model,
    instructions="Rewrite the draft to meet the brief and the review. Reply with the draft alone.",
)
reviewer = Agent(
    name="reviewer",
    model=model,
    instructions="Name the draft's one greatest weakness, in a sentence.",
)


class Draft(BaseModel):
    brief: str = ""
    text: str = ""
    review: str = ""


class DraftCodec:
    def encode(self, draft: Draft) -> str:
        return draft.model_dump_json()

    def decode(self, text: str) -> Draft:
        return Draft.model_validate_json(text)


def update(draft: Draft, speaker: str, said: str) -> Draft:
    field = {"visitor": "brief", "writer": "text", "reviewer": "review"}[speaker]
    return draft.model_copy(update={field: said})


class WritingRoom:
    """A `Model` that gives the visitor's message to the room, and answers with the new draft."""

    id = "writing-room"

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | ModelResponse, None]:
        if request.purpose == "summary":  # The room has its own memory.
            yield ModelResponse(parts=())
            return
        brief = request.messages[-1].text
        async with await Room.open(
            [Person("visitor"), writer, reviewer],
            state=Draft(),
            codec=DraftCodec(),
            update=update,
            store=IndexedDBStore(),
            id="draft",
        ) as room:
            try:
                await room.run()  # Finishes a round that a reload cut short.
                if room.state.brief != brief:
                    await room.say("visitor", brief)
                    await room.run()
            except RunError as error:
                raise ModelError("request", str(error)) from error
            draft = room.state
        yield ModelResponse(parts=(Text(text=f"{draft.text}\n\n**Reviewer:** {draft.review}"),))


agent = Agent(name="writing-room", model=WritingRoom(), children=[writer, reviewer])
