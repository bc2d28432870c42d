"""Allow, ask or deny, by a tool's name and its validated arguments."""

import logging
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Literal

from .tool import Arguments

Verdict = Literal["allow", "ask", "deny"]
Permission = Verdict | Callable[[Arguments], Verdict]
Permissions = Mapping[str, Permission]

BY_STRICTNESS: tuple[Verdict, ...] = ("allow", "ask", "deny")


def permission_for(permissions: Permissions, name: str) -> Permission:
    """The first pattern that matches decides. With none, the call is allowed."""
    return next((rule for key, rule in permissions.items() if fnmatchcase(name, key)), "allow")


def verdict(permissions: Permissions, name: str, arguments: Arguments) -> Verdict:
    """A permission function that fails, or says anything else, denies."""
    permission = permission_for(permissions, name)
    if isinstance(permission, str):
        return permission
    try:
        answer = permission(arguments)
        if answer not in BY_STRICTNESS:
            raise ValueError(f"It must return 'allow', 'ask' or 'deny', not {answer!r}.")
    except Exception:
        logging.getLogger("pagehand").exception("The permission for %s failed, so denies.", name)
        return "deny"
    return answer
