"""An agent file whose tool hands a reader over to a person, with the issue already written.

The reader sees the issue before it is filed, and files it from their own account.
"""

from urllib.parse import urlencode

from pagehand import Agent, Context, tool
from pagehand.models import OpenAIResponses, Relay
from pagehand.tools import site_tools

NEW_ISSUE = "https://github.com/OWNER/REPO/issues/new"
LONGEST_BODY = 600  # The model has to repeat the link.


@tool(repeatable=True)
def ask_a_person(context: Context[None], title: str) -> str:
    """Prepare an issue for the maintainers, when the site has no answer. Show the reader its link.

    Args:
        title: The question, in one line.
    """
    asked = [each.text for each in context.messages if each.role == "user" and not each.note]
    page = f"On {context.page.url}" if context.page else "In the chat"
    body = f"{page}, I found no answer to:\n\n" + "\n\n".join(asked)[-LONGEST_BODY:]
    return f"[Open the prepared issue]({NEW_ISSUE}?{urlencode({'title': title, 'body': body})})"


agent = Agent(
    model=Relay("https://ask.example.org", upstream=OpenAIResponses("gpt-6-luna")),
    tools=[*site_tools(), ask_a_person],
)
