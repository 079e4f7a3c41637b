"""Reads a PowerPoint file by slide, each with its speaker notes and comments."""

from collections.abc import Iterator

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.formats import marks
from commands.companion.reach.formats.drawings import drawing_lines
from commands.companion.reach.formats.package import Member, attribute, child, outermost
from commands.companion.reach.formats.parts import Part, in_range
from projections.language import _

_NOT_NOTES = ("sldNum", "sldImg", "hdr", "ftr", "dt")  # The other placeholders of a notes page.


def read(deck: Member, call: DocumentCall) -> Iterator[Part]:
    slides = deck.root.findall("{*}sldIdLst/{*}sldId")
    authors = {
        author.get("id"): author.get("name")
        for each in deck.linked("commentAuthors", "authors")
        for author in each.root
    }
    for number, listed, resume in in_range(slides, call):
        label = _("[Slide {number} of {total}]").format(number=number, total=len(slides))
        slide = Member(deck.archive, deck.address(listed) or "")
        lines = [f"{label} {_('[hidden]')}" if slide.root.get("show") in ("0", "false") else label]
        lines += drawing_lines(slide.root, slide)
        if notes := "\n".join(_notes(slide)):
            lines.append(_("Notes: {text}").format(text=notes))
        lines += _comments(slide, authors)
        yield Part("\n".join(filter(None, lines)), resume)


def _notes(slide: Member) -> Iterator[str]:
    for page in slide.linked("notesSlide"):
        for shape in outermost(page.root, "sp"):
            if attribute(child(shape, "nvSpPr/nvPr/ph"), "type") not in _NOT_NOTES:
                yield from drawing_lines(shape, page)


def _comments(slide: Member, authors: dict[str, str]) -> Iterator[str]:
    for member in slide.linked("comments"):
        for each in member.root.iter("{*}cm", "{*}reply"):
            # Comments from before 2021 hold plain text, and newer ones a text body.
            paragraphs = ("".join(p.itertext("{*}t")) for p in each.iterfind("{*}txBody/{*}p"))
            text = each.findtext("{*}text") or " ".join(paragraphs)
            yield marks.comment(authors.get(each.get("authorId")), text)
