"""A conversation as the host of its runs."""

from contextlib import suppress

from .._run.driver import Driver
from .._run.events import DeltaReceived, RunEvent
from ..session import Model, Question
from ..store import SaveError
from ._pubsub import Update
from ._saved import SavedChat


class ChatDriver(Driver):
    """Saves each step, and leaves questions open until someone calls `answer`."""

    def __init__(self, chat: SavedChat, own: Model | None) -> None:
        super().__init__(chat.ledger.session)
        self._chat, self._own = chat, own
        self.conversation = chat.journal.key.id
        self.listeners.append(self._publish_delta)

    @property
    def model(self) -> Model | None:
        chosen = self._chat.model
        assert chosen is not None, "Work is stopped for a model that is not available."
        return None if chosen is self._own else chosen

    @property
    def may_run_again(self) -> bool:
        return self._chat.ledger.current_id in self._chat.unfinished_in_store

    async def save(self) -> None:
        chat = self._chat
        while True:
            while chat.held:
                await chat.changed.wait()
            with suppress(SaveError):
                await chat.flush()
            if not chat.held:
                return

    async def put(self, question: Question) -> None:
        while question in self.session.questions:
            await self._chat.changed.wait()

    def _publish_delta(self, event: RunEvent) -> None:
        if isinstance(event, DeltaReceived):
            if event.type == "text_delta" and not event.run:
                self.session.show(event.text, event.kind)
            self._chat.publish(Update(self._chat.journal.key.id, [event]))
