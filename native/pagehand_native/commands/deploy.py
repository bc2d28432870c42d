"""Write the relay as a folder that a host can run.

Its settings and your key come from the host's environment. Nothing secret is in the folder.
"""

import argparse
import shlex
from pathlib import Path

from pagehand_native.agent_file import find_agent_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write it")
    parser.add_argument(
        "--agent",
        type=Path,
        metavar="FILE",
        help="the agent file (default: agent.py; with none, the relay only keeps questions)",
    )
    parser.add_argument(
        "--check", metavar="MODULE:FUNCTION", help="your own test of a visitor, such as a login"
    )


def run(args: argparse.Namespace) -> int:
    from pagehand_native.live.folder import write_folder

    file = find_agent_file(args.agent)
    write_folder(args.folder, file, args.check)
    print(f"Wrote {args.folder}. On its host, set:")
    print("  PAGEHAND_ORIGINS         your site, such as https://docs.example.org")
    print("  PAGEHAND_RELAY_STATE     the address of a Redis, redis://... or rediss://...")
    print("  PAGEHAND_KEEP_QUESTIONS  1, to keep questions for `pagehand report`")
    if file:
        print("  your provider's key, such as OPENAI_API_KEY")
    folder = shlex.quote(str(args.folder))
    print(f"Then: gcloud run deploy --source {folder}, or vercel deploy --prod {folder}")
    print("Once the site is up too: pagehand check https://docs.example.org")
    return 0
