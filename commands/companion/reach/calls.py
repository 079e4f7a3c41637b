"""The arguments and results of the page, browser and document tools.

The docstrings and field descriptions of the calls are shown to the model.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Url = Annotated[str, Meta(max_length=8192, description="An http or https address.")]
MaxChars = Annotated[int, Meta(ge=200, le=60_000, description="The most characters to return.")]
Start = Annotated[int, Meta(ge=0, description="Characters to skip, to go on with a long page.")]
Span = Annotated[
    str,
    Meta(
        pattern=r"^[1-9]\d{0,8}(-([1-9]\d{0,8})?)?$",
        description="The paragraphs, rows, slides or pages of a document to read: 3, 3-7 or 3-.",
    ),
]


class Call(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_chars: MaxChars = 16_000


class DocumentCall(Call, frozen=True, kw_only=True):
    range: Span = "1-"
    sheet: Annotated[str, Meta(description="A sheet's name. All, if left out.")] | None = None
    as_images: Annotated[bool, Meta(description="Also show a PDF's pages, for charts and layout.")] = False


class ReadDocument(DocumentCall, frozen=True):
    """Read an Office, OpenDocument, RTF, PDF or CSV file, with the place of each part."""

    path: Annotated[str, Meta(description="An absolute path.")]
    encoding: str = "utf-8"


class FetchPage(DocumentCall, frozen=True):
    """Fetch a web page or an online document as readable text with its links. Runs no scripts."""

    url: Url
    start: Start = 0


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    action: Literal["click", "fill", "press", "wait_for"]
    selector: Annotated[str, Meta(description="A CSS selector, or text=Visible words.")]
    value: Annotated[str, Meta(description="The text to fill in, or the key to press.")] = ""


class Visit(Call, frozen=True, kw_only=True):
    url: Url
    start: Start = 0
    screenshot: bool = False


class Interaction(Visit, frozen=True, kw_only=True):
    steps: Annotated[tuple[Step, ...], Meta(max_length=20)] = ()
    script: Annotated[str, Meta(description="JavaScript whose value replaces the page's text.")] | None = None


class Browse(Interaction, frozen=True):
    """Open a page in a fresh headless browser, take the steps, and read it. Nothing is kept between calls."""


class UserBrowserRead(Visit, frozen=True):
    """Read a page in a new tab of the user's own browser, where they may be signed in."""


class UserBrowserAct(Interaction, frozen=True):
    """Take steps, run a script or read cookies in the user's own browser. The user is asked every time."""

    cookies: Annotated[bool, Meta(description="Also return the cookies of this page.")] = False


class Image(Struct, frozen=True):
    name: str
    data: bytes
    media_type: str = "image/jpeg"


class Extract(Struct, frozen=True):
    """The text and images that a call read from a page or a document."""

    text: str
    images: tuple[Image, ...] = ()


class ReachError(Exception):
    """A call failed. The message tells the model why."""
