"""What one relay process adds to the first token, and whether it holds 500 streams.

The upstream, the relay and the visitors are three processes on loopback. The upstream sends a
first token at once and then 20 a second. Each visitor has an address of its own, behind a declared
proxy, and sends a 4 kB chat. Only the site's daily cap is raised from its default.
"""

import asyncio
import itertools
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support.processes import free_port, running
from tests.support.relay_process import ORIGIN, relay_process

PACE = 0.05
ROUNDS = 3
AGENT = """
from pagehand import Agent
from pagehand.models import OpenAIChat, Relay
from pagehand.tools import site_tools

upstream = OpenAIChat("paced", "http://127.0.0.1:{port}")
agent = Agent(model=Relay("https://ask.example.org", upstream), tools=site_tools())
"""
visitors = itertools.count()


async def paced_reply(reader, writer):
    """Streams as many tokens as the prompt's first word says."""
    if not await reader.readline():  # Only a check that the port is open.
        return
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
    prompt = json.loads(body)["messages"][-1]
    tokens = int((prompt.get("content") or prompt["text"]).split()[0])

    def send(data):
        event = f"data: {data}\n\n".encode()
        writer.write(b"%x\r\n%s\r\n" % (len(event), event))

    writer.write(b"HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n")
    for _ in range(tokens):
        send('{"choices": [{"delta": {"content": "§ "}}]}')
        await asyncio.sleep(PACE)
    usage = {"prompt_tokens": 1000, "completion_tokens": tokens}
    send(json.dumps({"choices": [{"finish_reason": "stop"}], "usage": usage}))
    send("[DONE]")
    writer.write(b"0\r\n\r\n")
    writer.close()


async def upstream(port):
    server = await asyncio.start_server(paced_reply, "127.0.0.1", port, backlog=2048)
    await server.serve_forever()


async def visit(port, tokens, delay=0.0):
    """When it asked, got its first token and ended, and the reply."""
    await asyncio.sleep(delay)
    messages = [{"role": "user", "text": f"{tokens} " + "word " * 800}]
    tools = ["search_site", "read_page"]
    body = json.dumps({"version": 1, "agent": "agent", "tools": tools, "messages": messages})
    request = (
        f"POST / HTTP/1.1\r\nhost: 127.0.0.1\r\norigin: {ORIGIN}\r\nconnection: close\r\n"
        f"x-forwarded-for: 2001:db8:{next(visitors):x}::1\r\ncontent-length: {len(body)}\r\n\r\n"
    )
    asked = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write((request + body).encode())
    reply = await reader.readuntil("§".encode())
    first = time.perf_counter()
    reply += await reader.read()
    writer.close()
    return asked, first, time.perf_counter(), reply


async def steady(port):
    """50 visitors who each ask again as soon as their answer ends, so that 50 streams stay open."""

    async def visitor(number):
        await visit(port, 40, delay=number * 40 * PACE / 50)
        timed = [await visit(port, 40) for _ in range(2)]
        await visit(port, 40)
        return timed

    return [each for visits in await asyncio.gather(*map(visitor, range(50))) for each in visits]


async def burst(port):
    return await asyncio.gather(*(visit(port, 10) for _ in range(50)))


async def compare(name, load, direct, relayed):
    waits = {direct: [], relayed: []}
    for port in (direct, relayed) * ROUNDS:
        waits[port] += [1000 * (first - asked) for asked, first, *_ in await load(port)]
    base, through = (statistics.median(waits[port]) for port in (direct, relayed))
    print(
        f"| Median first token, {name} | +{through - base:.1f} ms ({base:.1f} to {through:.1f}) |"
    )


async def crowd(port, process):
    tokens, peak = 300, 0
    cpu = sum(process.cpu_times()[:2])
    visits = asyncio.gather(*(visit(port, tokens) for _ in range(500)), return_exceptions=True)
    while not visits.done():
        peak = max(peak, process.memory_info().rss)
        await asyncio.wait([visits], timeout=0.1)
    ended = [each for each in visits.result() if isinstance(each, tuple)]
    whole = [r for *_, r in ended if r.count(b'"text_delta"') == tokens and b'"response"' in r]
    together = max(sum(first <= at < end for _, first, end, _ in ended) for _, at, *_ in ended)
    seconds = statistics.median(end - asked for asked, _, end, _ in ended)
    per_token = (sum(process.cpu_times()[:2]) - cpu) / (500 * tokens)
    print(f"| 500 streams: open together | {together} |")
    print(f"| 500 streams: lost or incomplete | {500 - len(whole)} |")
    print(f"| 500 streams: peak resident memory | {peak / 1e6:.0f} MB |")
    print(f"| 500 streams: median length, paced at {tokens * PACE:.0f} s | {seconds:.1f} s |")
    print(f"| 500 streams: relay's CPU time a token | {per_token * 1e6:.0f} µs |")


async def measure(direct, relayed, process):
    await visit(relayed, 1)
    print("| Relay | Result |\n|---|---|")
    await compare("50 streams open", steady, direct, relayed)
    await compare("50 asked in one instant", burst, direct, relayed)
    await crowd(relayed, process)


def main():
    direct, relayed = free_port(), free_port()
    options = ["--trusted-proxy", "127.0.0.1", "--daily-tokens", 10**9]
    with tempfile.TemporaryDirectory() as folder:
        agent_file = Path(folder, "agent.py")
        agent_file.write_text(AGENT.format(port=direct))
        with (
            running([sys.executable, __file__, "upstream", direct], direct),
            relay_process(agent_file, *options, port=relayed) as relay,
        ):
            asyncio.run(measure(direct, relayed, psutil.Process(relay.pid)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["upstream"]:
        asyncio.run(upstream(int(sys.argv[2])))
    else:
        main()
