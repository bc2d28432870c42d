"""An editor's prompt as text, with the files that it refers to."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from pagehand import ToolError
from pagehand.hosting import clip
from pagehand_native.workspace._files import text_inside

_LEAST_CHARS = 200


def prompt_text(blocks: list[object], folder: Path, most_chars: int) -> str:
    """Files share the room that the words leave, and one that is cut says so."""
    words, files = "", []
    for block in blocks:
        if isinstance(block, schema.TextContentBlock):
            words += block.text
        elif isinstance(block, schema.ResourceContentBlock):
            words += f" {block.uri} "
            files.append((block.uri, _linked(block.uri, folder)))
        elif isinstance(block, schema.EmbeddedResourceContentBlock):
            words += f" {block.resource.uri} "
            files.append((block.resource.uri, getattr(block.resource, "text", "[It is not text.]")))
        else:
            words += " [A picture or a sound, which this agent cannot take.] "
    parts = [words.strip()]
    files.sort(key=lambda file: len(file[1]))
    for left, (uri, text) in zip(range(len(files), 0, -1), files, strict=True):
        room = (most_chars - sum(map(len, parts))) // left - len(uri) - _LEAST_CHARS
        parts.append(f"<file uri={uri!r}>\n{clip(text, max(room, _LEAST_CHARS))}\n</file>")
    return "\n\n".join(parts)


def _linked(uri: str, folder: Path) -> str:
    try:
        address = urlsplit(uri)
        if address.scheme != "file":
            return "[It is not a file of this computer.]"
        return text_inside(folder, unquote(address.path))
    except (ToolError, ValueError) as error:
        return f"[It was not read. {error}]"
