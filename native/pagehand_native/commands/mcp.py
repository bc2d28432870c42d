"""Serve a site's search to other agents, over MCP on standard input and output.

It reads the site's index, and runs none of its code.
"""

import argparse

from pagehand_native.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", metavar="SITE_OR_URL", help="a built folder, or a deployed site")


def run(args: argparse.Namespace) -> int:
    import asyncio

    try:
        from pagehand_native.docs_server import serve_docs
    except ImportError as error:
        raise UserError(f"This needs {error.name}: install Pagehand's `editor` extra.") from error
    asyncio.run(serve_docs(args.site))
    return 0
