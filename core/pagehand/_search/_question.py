"""What a question asks, as opposed to how it was typed. Its phrases are English, but for a few."""

import re
from collections.abc import Collection, Sequence

from ._words import fold

_TURNS_REMEMBERED = 3

# Left as strings for `re` to compile on first use.
_PYTHON_FRAMES = (
    r'(?sm)(Traceback \(most recent call last\)|File "[^"\n]*", line \d).*(?<=\s)'
    r"(?=([\w.]*[A-Z][a-z]*[A-Z]\w*|[\w.]*(Exception|Error|error))(: |:?\s*$))"
)
_OTHER_FRAMES = r"(?m)^[ \t]+at \S.*$"
_PLEASANTRY = (
    r"thanks?|thx|ty|cheers|hi|hello|hey|(good ?)?bye|ok(ay)?|great|perfect|cool|nice|awesome"
    r"|got it|good (morning|afternoon|evening|night)|how are you|that (helps|helped|works|worked)"
    r"|never ?mind"
    r"|danke|hallo|merci|bonjour|salut|gracias|hola|obrigad[oa]|ola|grazie|ciao|bedankt"
    r"|спасибо|привет|谢谢你?|你好|ありがとう(ございます)?|こんにちは|감사합니다|안녕하세요|شكرا|مرحبا"
)
_WITH_PLEASANTRY = (
    r"you|so|very|much|a lot|many|there|again|for (the|your) help|vielen|beaucoup|muchas"
)
_GOES_ON = r"(?i)\W*((ok|okay|thanks)\W+)?((and|but) )?((what|how) about|what if|and|und|et|y|а) "
_PRONOUN = (
    r"(?i)\b(?:one|it|its|them|they|their"
    r"|(?:this|that|these|those)(?=\W*$| (?:in|on|with|from|to|for|off|work|mean)\b))\b"
)
_REFERS_TO_NOTHING = (
    r"(?i)\b(is it|it is|it's|it be) \w+ (to|that|if)\b|\bit (means?|takes?) (to|when|if|that)\b"
    r"|\bone\b(?! (in|on|with|from|to|for|off|instead)\b)[ -]\w"
)
_IDENTIFIER = r"(?<![\w.:])[\w.:]*(?:\w\.\w|\w::\w|_|[a-z][A-Z])[\w.]*"
_FRAME = (
    r"(?i)\W*(?:how (?:(?:do|can|would|should) (?:i|you|we)|to)|can i) \w+|\W*what(?:'s| is| are)"
)


def without_frames(question: str) -> str:
    """A traceback's frames are the reader's own files. Its exception is what they ask about."""
    return re.sub(_OTHER_FRAMES, "", re.sub(_PYTHON_FRAMES, "", question)).strip() or question


def is_small_talk(question: str) -> bool:
    words = " ".join(re.findall(r"\w+", fold(question[:200]))) + " "
    rest, count = re.subn(rf"\b({_PLEASANTRY}) ", "", words)
    return count > 0 and not re.sub(rf"\b({_WITH_PLEASANTRY}) ", "", rest)


def standing_alone(question: str, earlier: Sequence[str], stop_words: Collection[str]) -> str:
    """A follow-up with what it leaves out, from the questions before it."""
    before = ""
    asked = [without_frames(each)[:300] for each in earlier if not is_small_talk(each)]
    for each in (*asked[-_TURNS_REMEMBERED:], question):
        before = _completed(each, before, stop_words) if before else each
    return before


def _completed(question: str, before: str, stop_words: Collection[str]) -> str:
    def subjects(text: str) -> int:
        return sum(word not in stop_words for word in re.findall(r"\w+", fold(text)))

    going_on = re.match(_GOES_ON, question)
    own = question[going_on.end() :] if going_on else question
    pronoun = None if re.search(_REFERS_TO_NOTHING, own) else re.search(_PRONOUN, own)
    if pronoun:
        # In "open a zip file and read it", the question itself says what "it" is.
        start = own[: pronoun.start()]
        if (
            subjects(start) > 2
            or subjects(own) > 4
            or re.search(r"\w.*([,.;:]| and | but | so )", start)
        ):
            return question
        frame = re.match(_FRAME, before) if subjects(start) else None
        subject = before[frame.end() if frame else 0 :].strip(" ?.!")
        return f"{start}{subject or before}{own[pronoun.end() :]}".strip()
    # "And on Windows?" goes on. "And how do I install Go?" is whole.
    is_whole = re.match(r"(?i)\W*(how|what|where|why|when|can|do|does|is) ", own)
    if (going_on and not is_whole and subjects(own) <= 2) or not subjects(
        own.replace("example", "")
    ):
        return (
            f"{before.rstrip(' ?.!')} {own.strip()}" if going_on or " " in own.strip() else question
        )
    return question


def names_in(question: str) -> dict[str, float]:
    """What may be the name of a section, and up to 4 how much the question is about that."""
    names: dict[str, float] = {}
    for found in list(re.finditer(_IDENTIFIER, question[:300]))[:4]:
        name = found[0].strip(".:")
        names[name] = 1.5 if found.start() == 0 else 0.5
        if (last := name.rpartition(".")[2])[:1].isupper():  # A class, with its module's name.
            names.setdefault(last, names[name])
    whole = question.strip(" `?").removesuffix("()")
    if whole in names or (whole.isidentifier() and "()" in question):
        names[whole] = 4
    elif len(re.findall(r"\w+", whole)) > 1:
        names[whole] = min(0.6 * len(whole.split()), 3)
    elif not whole.islower():
        names[whole] = 1
    return names


def keywords_in(question: str) -> set[str]:
    """Small words that are used as names: "the with statement", "NOT IN", "`is`"."""
    shouted = (
        [] if question.isupper() and len(question) > 12 else re.findall(r"\b[A-Z]{2,}\b", question)
    )
    marked = re.findall(
        r"""(?i)(?<!\w)[`"'](\w+)[`"']|\b(?:the|an?) (\w+)"""
        r"|\b(\w+)(?= (?:statement|keyword|operator|loop|clause|block|expression)s?\b)",
        question,
    )
    return {fold(word) for word in (*shouted, *map("".join, marked))} - {"a", "an", "the", "this"}


def symbols_in(question: str) -> list[str]:
    """Runs of signs that stand by themselves, and are not the question's own punctuation."""
    runs = [run.strip("`'\"") for run in question.split()]
    signs = [run for run in runs if re.fullmatch(r"[!-/:-@\[-^{-~]{1,4}", run)]
    plain = r"[-?!.,:;&/()=]|[?!.]+(?<!\?\.)|--|:-?[()]|>>>"
    return [run for run in signs if len(runs) == 1 or not re.fullmatch(plain, run)]
