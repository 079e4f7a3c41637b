import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.documents import read_bytes
from tests.support.documents import saved, strict


@pytest.mark.parametrize("saved_as", [bytes, strict])
def test_a_slide_is_read_with_its_looks_merged_cells_chart_and_comments(policy, saved_as):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.element.set("show", "0")
    paragraph = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for text, looks in [
        ("10", {}),
        ("6", {"baseline": "30000"}),
        (" old", {"strike": "sngStrike"}),
        (" map", {}),
    ]:
        (run := paragraph.add_run()).text = text
        run.font._element.attrib.update(looks)
    run.hyperlink.address = "https://example.org/"
    slide.shapes[0].click_action.hyperlink.address = "https://example.org/shape"
    table = slide.shapes.add_table(1, 3, 0, 0, 9, 9).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 2).text = "Both", "5"
    shares = CategoryChartData(number_format="0%")
    shares.categories = ["North", "South"]
    shares.add_series("Share", [0.15, 0.85])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, shares)
    comments = b'<cmLst xmlns="urn:p"><cm authorId="0"><text>Check this</text></cm></cmLst>'
    part = Part(PackURI("/ppt/comments/comment1.xml"), CONTENT_TYPE.PML_COMMENTS, deck.part.package, comments)
    slide.part.relate_to(part, RELATIONSHIP_TYPE.COMMENTS)

    assert read_bytes(saved_as(saved(deck)), DocumentCall(), policy).text.splitlines() == [
        "[Slide 1 of 1] [hidden]",
        "10^(6) ~~old~~ map <https://example.org/>",
        "<https://example.org/shape>",
        "Both | [merged left] | 5",
        "[chart: Share: North = 15%, South = 85%]",
        "[comment: Check this]",
    ]
