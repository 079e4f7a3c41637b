"""Turns a web page into readable text."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from projections.language import _

INVISIBLE_ELEMENTS = "head, script, style, template, noscript, svg, iframe, [hidden]"
NAVIGATION_ELEMENTS = "nav, body > header, body > footer, [role=navigation]"


def readable(html: str | bytes, url: str, encoding: str | None = None) -> str:
    """Markdown of the page's main part, under its title, with absolute links."""
    page = BeautifulSoup(html, "lxml", from_encoding=encoding)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for element in page.select(f"{INVISIBLE_ELEMENTS}, {NAVIGATION_ELEMENTS}"):
        element.extract()
    for link in page.select("a[href]"):
        with suppress(ValueError):  # A malformed link stays as it was written.
            link["href"] = urljoin(url, str(link["href"]))
    for image in page.select("img"):
        image.replace_with(str(image.get("alt", "")))
    converter = MarkdownConverter(heading_style="ATX", escape_underscores=False, escape_asterisks=False)
    body = converter.convert(str(page.main or page))
    return re.sub(r"\n\s*\n", "\n\n", f"{title}\n\n{body}").strip()


def excerpt(text: str, start: int, limit: int) -> str:
    end = start + limit
    if start >= len(text):
        return _("[Nothing to read: the text has {total} characters.]").format(total=len(text))
    if end >= len(text):
        return text[start:]
    more = _("[{total} characters in all. Go on with start={end}.]").format(total=len(text), end=end)
    return f"{text[start:end]}\n{more}"
