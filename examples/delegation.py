"""A support agent that hands order questions to a clerk. Needs OPENAI_API_KEY.

python examples/delegation.py "Where is order 7? Refund it if it is lost."
"""

import asyncio
import sys

from pagehand import Agent, Limits, Retry, tool
from pagehand.models import OpenAIResponses
from pagehand.session import Question

ORDERS = {7: "lost in transit", 8: "delivered"}


@tool(repeatable=True)
def order_status(order: int) -> str:
    """Where an order is."""
    if order not in ORDERS:
        raise Retry(f"There is no order {order}. Check the number.")
    return ORDERS[order]


@tool
def refund(order: int) -> str:
    """Pay an order back."""
    ORDERS[order] = "refunded"
    return "Refunded."


# With no model of its own, the clerk uses its parent's.
clerk = Agent(
    name="clerk", description="Looks up and refunds orders.", tools=[order_status, refund]
)

agent = Agent(
    name="support",
    model=OpenAIResponses("gpt-6-luna", effort="low"),
    instructions="Help the customer. Ask the clerk about orders.",
    tools=[clerk.as_tool()],
    # Both of these bind the clerk as well.
    permissions={"refund": "ask"},
    limits=Limits(requests=8),
)


async def confirm(question: Question) -> bool:
    prompt = f"Let {question.agent} call {question.tool} with {question.arguments!r}? [y/N] "
    return await asyncio.to_thread(input, prompt) == "y"


async def main(prompt: str) -> None:
    result = await agent.run(prompt, ask=confirm)
    print(result.output)
    print(f"{result.usage.requests} requests, the clerk's included")


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:])))
