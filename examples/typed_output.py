"""Sort a bug report into a validated ticket. Needs OPENAI_API_KEY.

python examples/typed_output.py "The export button does nothing since 2.1"
"""

import asyncio
import sys
from typing import Literal

from pydantic import BaseModel, Field

from pagehand import Agent
from pagehand.models import OpenAIResponses


class Ticket(BaseModel):
    title: str = Field(max_length=60)
    kind: Literal["bug", "feature", "question"]
    urgent: bool


agent = Agent(
    name="triage",
    model=OpenAIResponses("gpt-6-luna", effort="low"),
    instructions="Turn the user's report into a ticket.",
    output=Ticket,
)


async def main(report: str) -> None:
    ticket = (await agent.run(report)).output
    print(f"[{ticket.kind}] {ticket.title}{' (urgent)' if ticket.urgent else ''}")


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:])))
