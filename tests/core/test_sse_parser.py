import random

import pytest

from pagehand._http import EventParser, SentEvent, TooLarge, origin_of
from tests.core.wire import cut


def parse(*chunks, **options):
    parser = EventParser(**options)
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()


def test_fields_comments_and_a_byte_order_mark():
    stream = "\ufeffevent: a\nid: 1\n: hi\ndata:x\ndata:  y\ndata\n\nevent: lost\n\ndata: z"
    assert parse(stream.encode()) == [SentEvent("a", "x\n y\n"), SentEvent("message", "z")]


def test_events_survive_any_line_ending_and_any_cut():
    rng = random.Random(1)
    letters = "a :\u2028\x85\x0b\x0c\x1cé秋🙂"
    for _ in range(300):
        ending = rng.choice(["\n", "\r", "\r\n"])
        data = [
            ["".join(rng.choices(letters, k=rng.randrange(6))) for _ in range(rng.randint(1, 3))]
            for _ in range(rng.randrange(4))
        ]
        stream = "".join("".join(f"data: {line}{ending}" for line in e) + ending for e in data)
        found = parse(*cut(stream.encode(), rng, most=5))
        assert found == [SentEvent("message", "\n".join(lines)) for lines in data]


def test_random_bytes_read_the_same_whole_and_in_pieces():
    rng = random.Random(2)
    pieces = [b"data", b"event", b":", b" ", b"\r", b"\n", b"\xff", b"\xe7\xa7", b"\0", b"x"]
    for _ in range(1000):
        stream = b"".join(rng.choices(pieces, k=rng.randrange(40)))
        assert parse(*cut(stream, rng, most=4)) == parse(stream)


@pytest.mark.parametrize("stream", [b"data: " + b"x" * 95, b"data: x\n" * 51, b"stray\n" * 17])
def test_an_event_past_the_limit_is_refused(stream):
    with pytest.raises(TooLarge):
        parse(stream, limit=100)


def test_the_limit_is_for_each_event():
    assert len(parse((b"data: " + b"x" * 93 + b"\n\n") * 50, limit=100)) == 50


def test_origins_are_written_as_a_browser_writes_them():
    assert origin_of("HTTPS://Example.org:443/a?b") == "https://example.org"
    assert origin_of("http://[::1]:8080/") == "http://[::1]:8080"
    with pytest.raises(ValueError, match="https://"):
        origin_of("localhost:8080")
