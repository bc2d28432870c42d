"""A site about NumPy whose answers have been run: `pagehand build site --inject` in this folder."""

from pagehand import Agent
from pagehand.models import OpenAIResponses, Relay
from pagehand.tools import python_tools, site_tools

agent = Agent(
    model=Relay("https://ask.example.org", upstream=OpenAIResponses("gpt-6-luna")),
    tools=[*site_tools(), *python_tools(packages=["numpy"])],
)
