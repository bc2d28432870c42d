"""A ledger kept in step with its stored log. Nothing is published before the store confirms it."""

import asyncio
import logging
import time
from contextlib import suppress

from pydantic import ValidationError

from ..session import Model, Rules
from ..store import Key, SaveError, Store, Unreadable
from ..store._journal import Journal
from ._ledger import Checkpoint, Ledger, OwnEntry
from ._models import Models
from ._pubsub import PubSub, Update
from ._view import Head, Status

_RECORDS_PER_SNAPSHOT = 64


class SavedChat:
    def __init__(
        self, store: Store, key: Key, rules: Rules, models: Models, pubsub: PubSub
    ) -> None:
        self.journal = Journal(store, key)
        self.ledger = Ledger(rules)
        self.error: SaveError | None = None
        self.held = False
        """After a failed save, work stays held until a command, so that retrying only saves."""
        self.changed = asyncio.Event()
        self.detached = False
        """Set once the visitor has chosen to go on without saving."""
        self.unfinished_in_store: set[str] = set()
        """The prompts that a later reader of the store would then run too."""
        self._rules, self._models, self._pubsub = rules, models, pubsub
        self._staged: Update | None = None
        self._position = self._snapshot_position = 0
        self._saving = asyncio.Lock()

    @property
    def model(self) -> Model | None:
        """None if the chat has none yet, or its own is not available here."""
        return self._models.find(self.ledger.model)

    @property
    def status(self) -> Status:
        if not self.ledger.busy:
            return "idle"
        if self.ledger.session.waiting():
            return "waiting"
        return "running" if self.model else "needs_model"

    def head(self, ahead: int = 0) -> Head:
        ledger = self.ledger
        return Head(
            id=self.journal.key.id,
            title=ledger.title,
            updated=self.journal.updated or time.time(),
            position=self._position + ahead,
            status=self.status,
            model=ledger.model.id if ledger.model else None,
            label=ledger.model,
            prompt_id=ledger.current_id or None,
            queue=tuple(ledger.queue),
            questions=tuple(ledger.session.questions),
        )

    async def load(self) -> None:
        journal = self.journal
        if text := await journal.store.load_snapshot(journal.key):
            # A snapshot is only a shortcut: the log has all that a bad one had.
            with suppress(ValueError):
                checkpoint = Checkpoint.model_validate_json(text)
                self.ledger = Ledger(self._rules, checkpoint)
                journal.position, journal.last_id = checkpoint.position, checkpoint.record_id
                self._snapshot_position = checkpoint.position
        await self.catch_up()

    async def catch_up(self) -> None:
        """Apply what other writers have added."""
        continues, events = await self.journal.read()
        if not continues:
            self.ledger, self._snapshot_position = Ledger(self._rules), 0
        try:
            self.ledger.replay(events)
        except ValueError as error:
            # Half applied, so forget it all. The next try reads from the start, and fails alike.
            self.ledger, self.journal.position = Ledger(self._rules), 0
            problem = "an event is malformed" if isinstance(error, ValidationError) else str(error)
            raise Unreadable(self.journal.key, problem) from error
        self._position = self.journal.position
        if self._position and self.journal.updated is None:
            # Version 0.1.0 stored the time in the head alone.
            key = self.journal.key
            with suppress(KeyError, ValueError):
                text = (await self.journal.store.heads(key.namespace))[key.id]
                self.journal.updated = Head.model_validate_json(text).updated

    async def flush(self, *, head_changed: bool = False) -> None:
        """Save and publish all that the ledger holds, or raise `SaveError`."""
        async with self._saving:
            while self._staged or self._stage(head_changed):
                if self.error:
                    raise self.error
                try:
                    if not self.detached:
                        await self.journal.confirm()
                except SaveError as error:
                    self.error, self.held = error, True
                    self.publish(Update(self.journal.key.id, save_error=str(error)))
                    self.notify()
                    raise
                assert self._staged
                update, self._staged, head_changed = self._staged, None, False
                self._position += 1
                self.publish(update)
                self.notify()

    def publish(self, update: Update) -> None:
        try:
            self._pubsub.publish(self.journal.key.namespace, update)
        except Exception:
            logging.getLogger("pagehand").exception("An update could not be published.")

    def notify(self) -> None:
        """Wake all who wait on `changed`."""
        self.changed.set()
        self.changed.clear()

    async def detach(self) -> None:
        stored = SavedChat(
            self.journal.store, self.journal.key, self._rules, self._models, self._pubsub
        )
        try:
            await stored.load()
        except Exception:  # Then it may hold all that this chat does.
            stored = self
        prompts = [stored.ledger.current, *stored.ledger.queue]
        self.unfinished_in_store = {each.prompt_id for each in prompts if each}
        self.detached = True

    async def snapshot(self) -> None:
        """Between runs, and ever more rarely as the log grows, so the cost per step is constant."""
        journal = self.journal
        due = self._snapshot_position + max(_RECORDS_PER_SNAPSHOT, journal.position // 8)
        if journal.position >= due and not (self.ledger.busy or self.detached):
            checkpoint = self.ledger.checkpoint(journal.position, journal.last_id)
            self._snapshot_position = journal.position
            try:
                async with asyncio.timeout(30):
                    await journal.store.save_snapshot(journal.key, checkpoint.model_dump_json())
            except Exception:
                logging.getLogger("pagehand").warning("A snapshot was not saved.", exc_info=True)

    def _stage(self, even_if_empty: bool) -> bool:
        entries, items = self.ledger.take_unsaved()
        if entries or even_if_empty:
            if entries:
                self.journal.updated = time.time()
            head = self.head(ahead=1)
            if not self.detached:
                self.journal.stage(entries, head, items)
            events = [entry for entry in entries if not isinstance(entry, OwnEntry)]
            self._staged = Update(head.id, events, list(items.values()), head)
        return self._staged is not None
