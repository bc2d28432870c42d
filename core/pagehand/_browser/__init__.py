"""The worker's host. web/worker.js calls `start`, and after that only the function it returns.

The memory snapshot is taken right after this import, so nothing here holds a JS object until then.
"""

from ._host import start

__all__ = ["start"]
