"""`pagehand acp`, driven by the protocol's own SDK."""

from contextlib import asynccontextmanager

from acp import schema, spawn_agent_process

from tests.support.relay_process import PAGEHAND


class Editor:
    """`updates` and `asked` are what the agent sent. `choices` answer its permission requests."""

    def __init__(self):
        self.updates, self.asked, self.choices = [], [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        outcome = schema.AllowedOutcome(option_id=self.choices.pop(0))
        return schema.RequestPermissionResponse(outcome=outcome)

    async def ask(self, session, text, *blocks):
        self.updates.clear()
        blocks = [schema.TextContentBlock(text=text), *blocks]
        return (await self.agent.prompt(session_id=session, prompt=blocks)).stop_reason

    def text(self, kind="agent_message_chunk"):
        return "".join(each.content.text for each in self.updates if each.session_update == kind)


@asynccontextmanager
async def open_editor(folder, *options):
    editor = Editor()
    command = [*PAGEHAND, "acp", "--store", str(folder / "chats.sqlite"), *options]
    quiet = {"stderr": None}
    async with spawn_agent_process(editor, *command, cwd=folder, transport_kwargs=quiet) as started:
        editor.agent = started[0]
        await editor.agent.initialize(protocol_version=1)
        yield editor
