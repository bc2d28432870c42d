"""Preview a built site on this computer, with a relay if its agent uses one."""

import argparse
import logging
import tempfile
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, metavar="SITE", help="the folder given to `build`")
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="0 for any free one (default: 8000)"
    )


def run(args: argparse.Namespace) -> int:
    from pagehand_native.preview.local_relay import LocalRelay
    from pagehand_native.preview.server import Preview

    logging.basicConfig(format="%(name)s: %(message)s")
    logging.getLogger("pagehand.relay").setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as scratch:
        preview = Preview(args.site, args.port, LocalRelay(args.site, Path(scratch)))
        print(f"Serving {args.site} at {preview.url} (Ctrl-C stops it)", flush=True)
        preview.run()
    return 0
