"""The worker's host. web/worker.js makes a `Host`, and after that calls only its `handle`.

The memory snapshot is taken right after this import, so nothing here holds a JS object until then.
"""

from ._host import Host

__all__ = ["Host"]
