"""What visitors asked, for the owner. All of it is untrusted text."""

from ._exports import as_csv, as_questions
from ._page import as_html
from ._topics import topics_of

__all__ = ["as_csv", "as_html", "as_questions", "topics_of"]
