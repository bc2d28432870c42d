"""Searching and reading one repository's issues. Anyone may have written them."""

import re
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..._definition.tool import Cited, Retry, ToolError
from ...session import Source
from ...session._history import clip
from ._repository import UNEXPECTED, Repository

_QUERY_CHARS = 256  # GitHub's limit, apart from qualifiers.
_RESULTS, _COMMENTS = 5, 8
_EXCERPT_CHARS, _BODY_CHARS, _COMMENT_CHARS = 400, 3_500, 1_500
_MAX_BYTES = 5_000_000

_Reply = TypeVar("_Reply")


class _Comment(BaseModel, defer_build=True):
    body: str | None = None
    author_association: str = "NONE"


class _Issue(_Comment):
    number: int
    title: str
    state: str
    comments: int = 0
    repository_url: str


class _Found(BaseModel, defer_build=True):
    items: list[_Issue]
    incomplete_results: bool = False


async def search(repository: Repository, query: str) -> Cited:
    # Each word is quoted, and has no colon or quote, so none is a qualifier or an operator.
    words = " ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w[\w.-]{0,60}", query)))
    if len(words) > _QUERY_CHARS:
        words = words[: _QUERY_CHARS + 1].rpartition(" ")[0]
    if not words:
        raise Retry("Give some words to search for.")
    asked = urlencode({"q": f"repo:{repository.name} is:issue {words}", "per_page": _RESULTS})
    missing = f"GitHub cannot search {repository.name}. It may be private, renamed or misspelt."
    found = await _get(repository, f"/search/issues?{asked}", _Found, missing)
    issues = [each for each in found.items if _is_in(repository, each)]
    sources = [_source(repository, each) for each in issues]
    shown = [f"## {each.title}\nURL: {each.url}\n\n{each.excerpt}" for each in sources]
    shown = shown or ["No issue has all of those words. Try fewer."]
    shown += ["[GitHub's search ran out of time.]"] if found.incomplete_results else []
    return Cited("\n\n".join(shown), sources)


async def read(repository: Repository, number: int, part: int) -> Cited:
    path, missing = f"/repos/{repository.name}/issues/{number}", "There is no such issue."
    issue = await _get(repository, path, _Issue, missing)
    if not _is_in(repository, issue):  # GitHub redirects to wherever it was moved.
        raise ToolError("That issue has moved to another repository, which is out of reach.")
    source, parts = _source(repository, issue), max(1, -(-issue.comments // _COMMENTS))
    if part > parts:
        raise Retry(f"This issue has parts 1 to {parts}.")
    shown = [f"## {source.title}\nURL: {source.url}\nPart {part} of {parts}."]
    shown += [_written(issue, _BODY_CHARS)] if part == 1 else []
    if issue.comments:
        path += f"/comments?per_page={_COMMENTS}&page={part}"
        comments = await _get(repository, path, list[_Comment], missing)
        shown += [_written(each, _COMMENT_CHARS) for each in comments]
    return Cited("\n\n".join(shown), [source])


async def _get(repository: Repository, path: str, form: type[_Reply], missing: str) -> _Reply:
    reply = await repository.get(repository.api_url + path, _MAX_BYTES, missing=missing)
    with suppress(ValidationError):
        return TypeAdapter(form).validate_json(reply)
    raise ToolError(UNEXPECTED)


def _is_in(repository: Repository, issue: _Issue) -> bool:
    return issue.repository_url.lower().endswith(f"/repos/{repository.name.lower()}")


def _source(repository: Repository, issue: _Issue) -> Source:
    url, excerpt = f"{repository.web}/issues/{issue.number}", (issue.body or "")[:_EXCERPT_CHARS]
    return Source(url=url, title=f"#{issue.number} {issue.title} ({issue.state})", excerpt=excerpt)


def _written(comment: _Comment, chars: int) -> str:
    """Quoted, so that nobody can pass for a maintainer."""
    is_maintainer = comment.author_association in ("OWNER", "MEMBER", "COLLABORATOR")
    lines = (f"> {line}" for line in clip(comment.body or "", chars).splitlines())
    return "\n".join(["A maintainer wrote:" if is_maintainer else "Someone wrote:", *lines])
