"""Makes text from a model, a tool or a server harmless to print."""

import json
import re
from contextlib import suppress

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.segment import Segment, Segments

# Controls but for tab and newline, overrides of the writing direction, and lone surrogates.
_DANGEROUS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# With HTML on, rich would drop the `<int>` of `List<int>`.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


def harmless(text: str) -> str:
    return _DANGEROUS.sub(lambda found: _escape(found[0]), text.replace("\r\n", "\n"))


def exact(arguments: str) -> str:
    """JSON in full, with every character visible, so that what is approved is what runs."""
    with suppress(ValueError, RecursionError):
        arguments = json.dumps(json.loads(arguments), indent=2, ensure_ascii=False)
    # A long run of spaces could push the start of a command off the screen.
    arguments = re.sub(r"(?<=\S) {40,}", lambda run: f"[{len(run[0])} spaces]", arguments)
    return "".join(c if c.isprintable() or c == "\n" else _escape(c) for c in arguments)


def _escape(character: str) -> str:
    return json.dumps(character)[1:-1]


class Answer(Markdown):
    """Markdown whose links show their addresses."""

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False, code_theme="ansi_dark")
        self.parsed = _PARSER.parse(harmless(text))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # Once more, because the parser turns `&#13;` into the character itself.
        for part in super().__rich_console__(console, options):
            for segment in console.render(
                Segments([part]) if isinstance(part, Segment) else part, options
            ):
                yield segment._replace(text=harmless(segment.text))
