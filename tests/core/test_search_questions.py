"""What a question is taken to ask."""

import random

import pytest

from pagehand._search._question import (
    is_small_talk,
    keywords_in,
    names_in,
    standing_alone,
    symbols_in,
    without_frames,
)

SMALL = {*"a about an and can do does how i in is it its me my of on the this to what you".split()}  # noqa: SIM905
CSV = "How do I read a CSV file?"
FRAMES = (
    'Traceback (most recent call last):\n  File "/a/b.py", line 3, in <module>\n    a = B.c()\n'
)


@pytest.mark.parametrize(
    ("earlier", "question", "alone"),
    [
        ([CSV], "And how do I write one?", "how do I write a CSV file?"),
        (["What is Git?", "Is it free?"], "Does it need a server?", "Does Git need a server?"),
        ([CSV, "thanks!"], "Can I sort it?", "Can I sort a CSV file?"),
        ([CSV], "What about on Windows?", "How do I read a CSV file on Windows?"),
        ([CSV, "And how do I write one?"], "and on Linux", "how do I write a CSV file on Linux"),
        (["What is a mutex?"], "How do I use it?", "How do I use a mutex?"),
        ([CSV], "can you show me an example?", "How do I read a CSV file example"),
        ([CSV], "How do I change its name?", "How do I change a CSV file name?"),
    ],
)
def test_a_follow_up_gets_what_it_leaves_out(earlier, question, alone):
    assert standing_alone(question, earlier, SMALL) == alone


@pytest.mark.parametrize(
    "question",
    [
        "And how do I parse JSON?",
        "Is it possible to send mail?",
        "How do I open a zip and list it?",
        "How do I merge two lists into one?",
        "How do I copy one commit?",
        "What does this function return?",
        "threads",
        "What about threads?",
        "sort dict by its values",
        "What does zip do with its arguments?",
        "How do I contact IT?",
        "with",
    ],
)
def test_a_new_topic_is_not_dragged_along(question):
    assert standing_alone(question, [CSV], SMALL) == question


@pytest.mark.parametrize(
    ("pasted", "asked"),
    [
        (f"{FRAMES}KeyError: 'a'", "KeyError: 'a'"),
        (f"{FRAMES}KeyError: 'a'".replace("\n", " "), "KeyError: 'a'"),
        (f"Why?\n{FRAMES}web.ReadTimeout\nHelp", "Why?\nweb.ReadTimeout\nHelp"),
        (f"{FRAMES}OSError: x\n\nDuring handling:\n\n{FRAMES}Exception: y", "Exception: y"),
        (f"{FRAMES}_queue.Empty\nI use PyCharm", "_queue.Empty\nI use PyCharm"),
        ("TypeError: x\n    at f (a.js:1:2)\n    at g (b.js:3:4)", "TypeError: x"),
        ("What is a traceback?", "What is a traceback?"),
    ],
)
def test_a_traceback_asks_about_its_exception(pasted, asked):
    assert without_frames(pasted) == asked


def test_small_talk_is_only_that():
    assert all(
        map(
            is_small_talk,
            [
                "thanks!",
                "Hi there",
                "OK, thank you so much",
                "Danke!",
                "wow",
                "Thanks, that solved it",
                "谢谢",
            ],
        )
    )
    assert not any(map(is_small_talk, ["hello world", "200 OK", "thanks, and JSON?", "", "you"]))


def test_small_words_and_symbols_count_where_they_are_used_as_names():
    assert {"with", "in", "is"} <= keywords_in("the with statement, NOT IN and `is` operator")
    assert "with" not in keywords_in("How do I work with files?")
    assert symbols_in("what do ?. and `**` mean - really ?") == ["?.", "**"]
    assert symbols_in("what is :=?") == [":="]


def test_any_text_is_taken():
    rng = random.Random(0)
    pieces = [*"._:()?`\\ \n", "it", "And ", "one", "aB", 'File "', "Error", "猫", "\ud800"]
    for _ in range(500):
        before, question = ("".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(2))
        assert set(standing_alone(question, [before], SMALL)) <= {*before, *question, " "}
        assert all(name in question for name in names_in(question))
