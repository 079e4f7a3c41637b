"""The worker process, which performs one call.

It reads the call from standard input, and writes an `Extract` or an error message to standard output.
"""

import re
import sys

from msgspec import Raw, msgpack, structs

from commands.companion.reach import calls
from commands.config.companion import ReachSettings
from projections.language import Language, speak

# Control, direction-override and tag characters are removed: a model reads them, but a person can't.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def perform(call: calls.Call, settings: ReachSettings) -> calls.Extract:
    match call:
        case calls.FetchPage():
            from commands.companion.reach.fetching import fetch_page

            return fetch_page(call, settings)
        case calls.ReadDocument():
            from commands.companion.reach.documents import read_document

            return read_document(call, settings)
        case calls.Visit():
            from commands.companion.reach.browsing import visit

            return visit(call, settings)
    raise NotImplementedError(type(call).__name__)


def main() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # A library that prints must not spoil the answer.
    call, settings, language = msgpack.decode(
        sys.stdin.buffer.read(), type=tuple[Raw, ReachSettings, Language]
    )
    speak(language)
    try:
        extract = perform(msgpack.decode(call, type=getattr(calls, sys.argv[1])), settings)
        output.write(msgpack.encode(structs.replace(extract, text=INVISIBLE.sub("", extract.text))))
    except calls.ReachError as error:
        output.write(msgpack.encode(INVISIBLE.sub("", str(error))[:1000]))


if __name__ == "__main__":
    main()
