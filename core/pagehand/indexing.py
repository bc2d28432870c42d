"""What the native package needs to write an index and search it. It may change in any release."""

from ._search import Edition, Hit, Passage, SearchError, Site, plain_text, use_site
from ._search._encoder import PIECES_A_FILE
from ._search._index import TITLE_WEIGHT, VERSION, WEIGHT_OF_ONE_USE, Meta
from ._search._meaning import MeaningInFolder
from ._search._words import LONGEST_WORD, fold, is_unspaced, name_key, symbol_key, tokens
