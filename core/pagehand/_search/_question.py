"""What a question asks, as opposed to how it was typed. Its phrases are English, but for a few."""

import re
from collections.abc import Collection, Sequence

from ._words import fold

_TURNS_REMEMBERED = 3

# Left as strings for `re` to compile on first use.
_PYTHON_FRAME = r'Traceback \(most recent call last\)|File "[^"\n]*", line \d+'
_EXCEPTION = (
    r"(?m)^[^\W\d][\w.]*(?=: |:?[ \r]*$)"
    r"|(?<=\s)[\w.]*(?:[a-z][A-Z]\w*(?=: )|(?:Error|Exception)(?=: |\s*\Z))"  # Pasted as one line.
)
_OTHER_FRAMES = r"(?m)^[ \t]+at \S.*$"
_PLEASANTRY = (
    r"thanks?|thx|ty|cheers|hi|hello|hey|(good ?)?bye|ok(ay)?|great|perfect|cool|nice|awesome"
    r"|got it|good (morning|afternoon|evening|night)|how are you|that (helps|helped|works|worked)"
    r"|never ?mind|wow|good (job|work)|well done|excellent|amazing|understood|makes sense"
    r"|sorry|yes|no|nope|how s it going"
    r"|danke|hallo|merci|bonjour|salut|gracias|hola|obrigad[oa]|ola|grazie|ciao|bedankt"
    r"|спасибо|привет|谢谢你?|你好|ありがとう(ございます)?|こんにちは|감사합니다|안녕하세요|شكرا|مرحبا"
)
_WITH_PLEASANTRY = (
    r"you|so|very|much|a lot|many|there|again|that|this|it|s|is|was|all|really|now|for|the|your"
    r"|help|helpful|useful|answer|solved|fixed|did|clear|vielen|beaucoup|muchas|por tu ayuda"
)
_ASKS_FOR_MORE = (
    r"(?i)\b(examples?|show|tell|give|explain|more|details?|else|another|work(s|ed)?|not)\b"
)
_GOES_ON = r"(?i)\W*((ok|okay|thanks)\W+)?((and|but) )?((what|how) about|what if|and|und|et|y|а) "
_PRONOUN = (
    r"(?i)\b(?:one|(?-i:[Ii]t)|its|them|they|their"
    r"|(?:this|that|these|those)(?=\W*$| (?:in|on|with|from|to|for|off|work|mean)\b))\b"
)
_REFERS_TO_NOTHING = (
    r"(?i)\b(is it|it is|it's|it be) \w+ (to|that|if)\b|\bit (means?|takes?) (to|when|if|that)\b"
    r"|\bone\b(?! (in|on|with|from|to|for|off|instead)\b)[ -]\w"
)
_IDENTIFIER = r"(?<![\w.:])[\w.:]*(?:\w\.\w|\w::\w|_|[a-z][A-Z])[\w.]*"
_HOW_DO_I = r"(?i)\W*(((how|where|why|when) )?(do|can|would|should|can't) (i|you|we)|how to) "
_FRAME = rf"{_HOW_DO_I}\w+|\W*what('s| is| are)"
_ADDS_A_CASE = (
    r"(?i)\W*((in|on|with|without|for|from|to|if|when|using|sur|avec|mit|con) |\w+ing\W*$)"
)


def without_frames(question: str) -> str:
    """A traceback's frames are the reader's own files. Its exception is what they ask about."""
    frames = list(re.finditer(_PYTHON_FRAME, question))
    if frames and (raised := re.compile(_EXCEPTION).search(question, frames[-1].end())):
        question = question[: frames[0].start()] + question[raised.start() :]
    return re.sub(_OTHER_FRAMES, "", question).strip() or question


def is_small_talk(question: str) -> bool:
    words = " ".join(re.findall(r"\w+", fold(question[:200]))) + " "
    rest, count = re.subn(rf"\b({_PLEASANTRY}) ", "", words)
    return count > 0 and not re.sub(rf"\b({_WITH_PLEASANTRY}) ", "", rest)


def standing_alone(question: str, earlier: Sequence[str], stop_words: Collection[str]) -> str:
    """A follow-up with what it leaves out, from the questions before it."""
    before = meant = ""
    asked = [without_frames(each)[:300] for each in earlier if not is_small_talk(each)]
    for each in (*asked[-_TURNS_REMEMBERED:], question):
        before, meant = _completed(each, before, meant, stop_words) if before else (each, "")
    return before


def _completed(
    question: str, before: str, meant: str, stop_words: Collection[str]
) -> tuple[str, str]:
    """Also returns what its pronoun stands for. A run of questions about "it" means one thing."""

    def subjects(text: str) -> int:
        return sum(word not in stop_words for word in re.findall(r"\w+", fold(text)))

    going_on, frame = re.match(_GOES_ON, question), re.match(_FRAME, before)
    own = question[going_on.end() :] if going_on else question
    pronoun = None if re.search(_REFERS_TO_NOTHING, own) else re.search(_PRONOUN, own)
    if pronoun and subjects(own) <= 4:
        # In "sort a dict by its values" the question itself says what is meant. A verb does not.
        start, asker = own[: pronoun.start()], re.match(_HOW_DO_I, own)
        is_object = pronoun[0].lower() not in ("its", "their")
        verbs = 1 + is_object if asker else int(is_object and len(start.split()) == 1)
        if subjects(start) > verbs or re.search(r"\w.*([,.;:]| and | but | so )", start):
            return question, ""
        subject = meant or before[frame.end() if frame else 0 :].strip(" ?.!")
        return f"{start}{subject or before}{own[pronoun.end() :]}".strip(), subject
    if re.search(_ASKS_FOR_MORE, own) and not subjects(re.sub(_ASKS_FOR_MORE, "", own)):
        more = before.rstrip(" ?.!") + " example" * ("example" in own)
        return (more, meant) if " " in own else (question, "")
    if going_on and subjects(own) <= 2 and re.match(_ADDS_A_CASE, own):  # "And on Windows?"
        return f"{before.rstrip(' ?.!')} {own}", meant
    return question, ""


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
    if runs and re.fullmatch(r"[^\w?]+\?", runs[-1]):
        runs[-1] = runs[-1][:-1].strip("`'\"")
    signs = [run for run in runs if re.fullmatch(r"[!-/:-@\[-^{-~]{1,4}", run)]
    plain = r"[-?!.,:;&/()=]|[?!.]+(?<!\?\.)|--|:-?[()]|>>>"
    return [run for run in signs if len(runs) == 1 or not re.fullmatch(plain, run)]
