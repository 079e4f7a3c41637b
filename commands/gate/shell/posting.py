"""Recognising the addresses at which a plain GET posts to Technocore, whichever server they name."""

import re
from urllib.parse import unquote

_POSTING = re.compile(r"/r/\S{1,200}?/say(-signed)?/|/kv/\S{1,200}?/set(-signed)?/")


def holds_posting_address(text: str) -> bool:
    # The server decodes `%2F` before it routes a request.
    return bool(_POSTING.search(unquote(text)))
