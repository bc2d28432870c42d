"""How often a search finds the pages that a file of questions names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from pagehand.indexing import Site

from ..errors import UserError

_FORM = '{"question": "How do I log in?", "pages": ["guide/login.html"]}'


class LabelledQuestion(BaseModel):
    """Any one of its pages is a right answer. With none, and no facts, it is off topic."""

    model_config = ConfigDict(extra="forbid")
    question: str
    pages: list[str]
    page: str = ""  # That the reader is on.
    facts: list[str | list[str]] = []  # That an answer must state.
    kind: str = ""  # These two are for the owner's own use.
    sections: list[str] = []


@dataclass(frozen=True)
class Finding:
    """The pages found for a question, best first, and those that were wanted."""

    question: str
    wanted: list[str]
    found: list[str]
    weak: bool = False
    shown: int = 3  # How many of the pages the first three results are on.

    @property
    def rank(self) -> int | None:
        return next((n for n, page in enumerate(self.found, 1) if page in self.wanted), None)

    @property
    def is_good(self) -> bool:
        if self.wanted:
            return not set(self.wanted).isdisjoint(self.found[:5])
        return self.weak or not self.found


def read_questions(file: Path) -> list[LabelledQuestion]:
    data = file.read_bytes()
    try:
        lines = data.decode(json.detect_encoding(data)).split("\n")
    except UnicodeError as error:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    questions = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                questions.append(LabelledQuestion.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"].partition(" at line")[0]])
            if fault["type"] == "extra_forbidden":
                known = ", ".join(LabelledQuestion.model_fields)
                cause = f"{fault['loc'][0]!r} is not among the fields, which are {known}"
            raise UserError(f"{file}, line {number}: {cause}. Write each as {_FORM}") from error
    if not questions:
        raise UserError(f"{file} has no questions. Write one a line, as {_FORM}")
    return questions


async def wanted_pages(site: Site, question: LabelledQuestion) -> list[str]:
    wanted = []
    for page in question.pages:
        if (address := await own_address(site, page)) is None:  # It would pass for a miss.
            raise UserError(
                f"{page!r}, named for {question.question!r}, is not an indexed page. "
                "Give its path from the site's root."
            )
        wanted.append(address)
    return wanted


async def ask(site: Site, question: LabelledQuestion) -> Finding:
    wanted = await wanted_pages(site, question)
    hits = await site.search(question.question, page=question.page)
    found = [await own_address(site, hit.url) or "" for hit in hits]
    weak = any(hit.weak for hit in hits)
    return Finding(question.question, wanted, list(dict.fromkeys(found)), weak, len({*found[:3]}))


async def own_address(site: Site, url: str) -> str | None:
    """A page has several: `/guide/` for its index.html, or one through a linked folder."""
    part = await site.read(url, 1)
    return part.sections[0].url.partition("#")[0] if part else None


def totals(findings: Sequence[Finding]) -> dict[str, int]:
    real = [finding for finding in findings if finding.wanted]
    off_topic = [finding for finding in findings if not finding.wanted]
    return {
        "questions": len(real),
        "first": sum(finding.rank == 1 for finding in real),
        "top_three": sum((finding.rank or 4) <= finding.shown for finding in real),
        "top_five": sum(finding.is_good for finding in real),
        "nothing_found": sum(not finding.found for finding in real),
        "weak": sum(finding.weak for finding in real),
        "off_topic": len(off_topic),
        "off_topic_nothing_found": sum(not finding.found for finding in off_topic),
        "off_topic_weak": sum(finding.weak for finding in off_topic),
    }
