import pytest
from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from bot.common import redaction
from bot.common.errors import Refused
from tests.tools.files.documents.samples import docx, paragraph, passages, pptx, saved, word_table
from tests.tools.files.samples import at, drawn_pdf, pdf, xlsx
from tools.files.documents.parse import read_files
from tools.files.reading import read_attachment, read_documents

OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(100)
HANDBOOK = docx(
    paragraph("Handbook", "berschrift1"),
    paragraph("Leave 2", "Verzeichnis1"),
    paragraph("Leave", "berschrift2"),
    paragraph(
        "You get 25 days.",
        extra="<w:del><w:r><w:delText>Or 20.</w:delText></w:r></w:del>"
        '<w:r><w:footnoteReference w:id="1"/></w:r>',
    ),
    word_table(["Years", "Extra"], ["5", "2"]),
    footnote="Pro rata.",
)
MATHS = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
HALF = "<m:f><m:fPr/><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def test_word():
    assert passages("a.docx", HANDBOOK) == [
        ("You get 25 days.[1]\n\n| Years | Extra |\n|---|---|\n| 5 | 2 |", ("Handbook", "Leave"), ""),
        ("1. Pro rata.", ("Footnotes",), ""),
    ]


@pytest.mark.parametrize(
    ("markup", "text", "unread"),
    [
        (f'<w:fldSimple w:instr="DOCPROPERTY Fee">{run("40")}</w:fldSimple>', "40", ""),
        (f"<m:oMathPara {MATHS}><m:oMath>{HALF}</m:oMath></m:oMathPara>", "(1)/(2)", ""),
        (f"<m:oMath {MATHS}><m:nary><m:e>{HALF}</m:e></m:nary></m:oMath>", "[formula]", ""),
        (
            f"<w:r><w:ruby><w:rt>{run('きゅう')}</w:rt><w:rubyBase>{run('休')}</w:rubyBase></w:ruby></w:r>",
            "休",
            "",
        ),
        (run("due 15") + run("th", '<w:vertAlign w:val="superscript"/>'), "due 15th", ""),
        (run("1") + "<w:r><w:cr/></w:r>" + run("2"), "1\n2", ""),
        (run("25", "<w:vanish/>") + run("28", '<w:vanish w:val="0"/>'), "28", "1 hidden part"),
        (run("below") + '<w:r><w:drawing><c:chart xmlns:c="c"/></w:drawing></w:r>', "below", "1 chart"),
    ],
    ids=range(8),
)
def test_word_s_text_is_what_it_shows(markup, text, unread):
    data = docx(
        paragraph("It is ", extra=markup + '<w:r><w:footnoteReference w:id="1"/></w:r>'), footnote="A"
    )
    [(_, content)] = read_files("a.docx", data)
    assert content.blocks[0].text == f"It is {text}[1]"
    assert content.notes == ((f"Any text in its {unread} was not read.",) if unread else ())


def test_word_s_headings_are_those_of_its_outline_whatever_their_styles_are_called():
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/>{rules}</w:style>'
        for name, rules in {
            "Clause": '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>',
            "Acme": '<w:basedOn w:val="Clause"/>',
            "Plain": '<w:basedOn w:val="Clause"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>',
        }.items()
    )
    own = f'<w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr>{run("Hotels")}</w:p>'
    table = word_table(["City", "Rate"], ["Oslo", "90"]).replace("Normal", "Acme")
    long = "A whole clause. " * 20
    body = [
        paragraph("Travel", "Acme"),
        paragraph("Book early.", "Plain"),
        own,
        table,
        paragraph(long, "Acme"),
    ]
    assert passages("a.docx", docx(*body, more_styles=styles)) == [
        ("Book early.", ("Travel",), ""),
        ("| City | Rate |\n|---|---|\n| Oslo | 90 |", ("Travel", "Hotels"), ""),
        (long.strip(), (), ""),
    ]


def test_word_s_automatic_numbers_are_those_that_it_shows():
    def level(depth, form, text, start=1):
        rules = f'<w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{rules}</w:lvl>'

    def place(number, depth=0):
        return f'<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr></w:pPr>'

    def item(text, *where):
        return f"<w:p>{place(*where)}<w:r><w:t>{text}</w:t></w:r></w:p>"

    schemes = [
        level(0, "decimal", "%1.", 4) + level(1, "decimal", "%1.%2") + level(2, "lowerLetter", "(%3)"),
        level(0, "upperRoman", "Part %1", 9),
        level(0, "bullet", "o"),
    ]
    anew = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = "".join(
        f'<w:abstractNum w:abstractNumId="{n}">{levels}</w:abstractNum>' for n, levels in enumerate(schemes)
    ) + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="{scheme}"/>{more}</w:num>'
        for n, (scheme, more) in enumerate([(0, ""), (1, ""), (2, ""), (0, anew)], 1)
    )
    name = '<w:name w:val="heading 1"/>'
    style = f'<w:style w:type="paragraph" w:styleId="Part">{name}{place(2)}</w:style>'
    body = [paragraph("Terms", "Part"), item("Pay", 1), item("When", 1, 1), item("Early", 1, 2)]
    body += [item("Late", 1, 2), paragraph("Aside."), item("Dot", 3), item("Leave", 1), item("Days", 1, 1)]
    body += [item("Plain", 0), item("Open", 4), item("Close", 4)]
    [passage] = passages("a.docx", docx(*body, numbering=numbering, more_styles=style))
    assert passage.headings == ("Part IX Terms",)
    assert passage.text.replace("\n\n", "|") == (
        "4. Pay|4.1 When|(a) Early|(b) Late|Aside.|- Dot|5. Leave|5.1 Days|Plain|1. Open|2. Close"
    )


async def test_slides():
    [deck] = (await read_documents("deck.pptx", pptx())).documents
    tables = "| Plan | Price |\n|---|---|\n| Team | 12 |\n\nBy region\n\n"
    tables += "|  | Sales |\n|---|---|\n| East | 19.5 |\n| West | 21 |"
    assert deck.passages == [
        ("Ships in May\nCosts little\n\nSpeaker notes: Mention the delay.", ("Launch",), "slide 1"),
        (f"Above the table\n\n{tables}\n\nPlan, then build", (), "slide 2"),
    ]
    assert (deck.title, deck.pages) == ("Launch", 4)
    assert deck.notes == ("Slide 4: Hidden, and so not read.", "Slide 3: No text: blank or a picture.")


def test_a_slide_s_text_is_what_it_shows():
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    link = slide.part.relate_to("https://a.test/p", "hyperlink", is_external=True)
    box = slide.shapes.add_textbox(0, 0, 100, 100).element
    steps = [(0, 'type="arabicPeriod" startAt="3"'), (1, 'type="alphaLcParenR"')]
    for markup in [
        '<a:r><a:rPr strike="sngStrike"/><a:t>$150</a:t></a:r><a:r><a:t> $120</a:t></a:r>'
        '<a:r><a:rPr baseline="30000"/><a:t>1</a:t></a:r><a:br/>'
        f'<a:r><a:rPr><a:hlinkClick r:id="{link}"/></a:rPr><a:t>Prices</a:t></a:r>',
        f'<a14:m xmlns:a14="a14"><m:oMath {MATHS}>{HALF}</m:oMath></a14:m>',
        *(f'<a:pPr lvl="{n}"><a:buAutoNum {rule}/></a:pPr><a:r><a:t>Go</a:t></a:r>' for n, rule in steps * 2),
    ]:
        box.txBody.append(parse_xml(f"<a:p {nsdecls('a', 'r')}>{markup}</a:p>"))
    either = parse_xml('<mc:AlternateContent xmlns:mc="mc"><mc:Choice/><mc:Fallback/></mc:AlternateContent>')
    box.addprevious(either)
    either[0].append(box)
    table = slide.shapes.add_table(3, 3, 0, 500, 100, 100).table
    for cell, text in zip(
        table.iter_cells(), ["Land", "Rate", "", "UK", "1", "2", "", "3", "4"], strict=True
    ):
        cell.text = text
    table.cell(0, 1).merge(table.cell(0, 2))
    table.cell(1, 0).merge(table.cell(2, 0))
    assert passages("a.pptx", saved(deck))[0].text == (
        "~~$150~~ $120^1\nPrices (https://a.test/p)\n(1)/(2)\n3. Go\n  a. Go\n4. Go\n  a. Go\n\n"
        "| Land | Rate | Rate |\n|---|---|---|\n| UK | 1 | 2 |\n| UK | 3 | 4 |"
    )


def test_a_pdf_has_its_outline_as_headings_and_names_pages_without_text():
    pay = "<< /Title (Pay) /Dest [4 0 R /Fit] >>"
    outline = f"/Outlines << /First << /Title (Staff) /Dest [4 0 R /Fit] /First {pay} >> >>"
    first = at(72, 720, "Welcome.") + at(72, 690, "Pay") + at(72, 660, "It comes monthly.")
    data = drawn_pdf(first, "", "", at(72, 720, "Bonuses too."), catalog=outline)
    assert passages("a.pdf", data) == [
        ("Welcome.", ("Staff",), "page 1"),
        ("It comes monthly.", ("Staff", "Pay"), "page 1"),
        ("Bonuses too.", ("Staff", "Pay"), "page 4"),
    ]
    assert read_files("a.pdf", data)[0][1].notes[0].startswith("Pages 2–3: No text")


@pytest.mark.parametrize(("caption", "header"), [("", "| City | Rate |"), ("Other rates", "| Bern | 80 |")])
def test_a_table_keeps_its_header_over_a_page_break(caption, header):
    def page(*rows):
        return "".join(at(72, 700 - 16 * n, a) + at(300, 700 - 16 * n, b) for n, (a, b) in enumerate(rows))

    first = page(("City", "Rate"), ("Oslo", "90"), ("Rome", "60"))
    second = at(72, 770, caption) + page(("Bern", "80"), ("Riga", "40"))
    assert (
        passages("a.pdf", drawn_pdf(first, second))[-1].text.removeprefix(caption).strip().startswith(header)
    )


def test_markdown():
    page = (
        "---\ntitle: Ops\n---\nSetup\n=====\nRun <name>:\n```sh\n# no heading\n```\n"
        "## The **`big`** table {#big}\na   | b\n--|--\n" + "1 | 2\n" * 300
    )
    front, setup, *table = passages("a.md", page.replace("\n", "\r\n").encode("utf-16"))
    assert (front.text, setup.text) == ("title: Ops", "Run <name>:\n```sh\n# no heading\n```")
    assert {(piece.text[:17], piece.headings) for piece in table} == {
        ("a | b\n--|--\n1 | 2", ("Setup", "The big table"))
    }


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<nav>Home</nav><p>Wi<b>Fi</b>: guest<script>x()</script><footer>Legal</footer>", "WiFi: guest"),
        ("<div>Space</div><div id=main-content>Short.</div><div id=footer>Made by</div>", "Short."),
        ("<ol start=3><li>Open<ul><li>gently</ul><li><p>Close</ol>", "3. Open\n  - gently\n\n4. Close"),
        ("<p>Use <a href='https://a.test/f'>the form</a>.", "Use the form (https://a.test/f)."),
        (
            "<a href='mailto:a@b.test'>HR</a>, <a href='mailto:c@b.test'>c@b.test</a>",
            "HR (a@b.test), c@b.test",
        ),
        ("<p><s>20</s> 10<sup>3</sup><br>next", "~~20~~ 10^3\nnext"),
        ("<pre>if a:\n    b</pre>", "```\nif a:\n    b\n```"),
        ("<html><body>One</body></html><p>Two", "One\n\nTwo"),
        ("<div>" * 1500 + "Deep", "Deep"),
        ("<h2>Leave<a href='#leave'>¶</a></h2>", "Leave"),
        ("<font>a " * 1500, "a " * 499 + "a"),
        (
            "<table><tr><th>Land<th colspan=2>Rate<tr><td rowspan=2>UK<td>1<td>a|b<tr><td><td>4</table>",
            "| Land | Rate | Rate |\n|---|---|---|\n| UK | 1 | a\\|b |\n| UK |  | 4 |",
        ),
        ("<table><tr><th>Owner<td>Ann<tr><th>Due<td>May</table>", "| Owner | Ann |\n| Due | May |"),
    ],
    ids=range(13),
)
def test_html(markup, text):
    assert passages("a.html", markup)[0].text == text


@pytest.mark.parametrize(
    ("above", "headings"), [("HR : Leave", ("HR : Leave", "Length")), ("Acme", ("Length",))]
)
def test_a_page_s_name_above_its_main_part_heads_its_passages(above, headings):
    page = f"<title>HR : Leave</title><h1> {above} </h1><div id=main-content><h1>Length</h1>16 weeks.</div>"
    assert passages("65538.html", page) == [("16 weeks.", headings, "")]


def test_a_page_is_read_in_the_charset_that_it_or_its_server_declares():
    page = "<p>Łódź".encode("cp1250")
    assert passages("a.html", b"<meta charset=windows-1250>" + page)[0].text == "Łódź"
    assert passages("view.php", page, "text/html; charset=windows-1250")[0].text == "Łódź"


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.doc", OLD_OFFICE, "Save it as DOCX or PDF"),
        ("a.ppt", OLD_OFFICE, "Save it as PPTX or PDF"),
        ("a.rtf", b"{\\rtf1 Hello}", "Save it as DOCX or PDF"),
        ("a.docx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "has a password"),
        ("a.docx", HANDBOOK[:300], "damaged"),
        ("a.docx", docx("<w:p>"), "damaged"),
        ("a.docx", docx(), "holds no text"),
        ("a.pptx", b"words", "damaged"),
        ("a.pdf", pdf("Secret", encrypted=True), "encrypted"),
        ("a.pdf", pdf(""), "scan"),
        ("a.html", b"<script>start()</script>", "JavaScript"),
        ("a.html", b"<div>a" * 3000, "nested too deep"),
        ("a.xlsx", xlsx({"A": [[1]]}), "data tool"),
        ("a.bin", bytes(range(32)) * 9, "not text"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_says_why(name, data, reason):
    with pytest.raises(Refused, match=reason):
        read_files(name, data)


async def test_a_secret_is_masked_even_where_a_cut_would_fall(monkeypatch):
    monkeypatch.setattr(redaction, "_secrets", ["sk-hunter2hunter2"])
    [document] = (await read_documents("a.txt", b"x" * 990 + b"sk-hunter2hunter2")).documents
    assert [passage.text for passage in document.passages] == ["x" * 990 + "[redacted]"]


@pytest.mark.parametrize(
    ("name", "data", "shown"),
    [
        ("a.docx", HANDBOOK, "## Leave\n\nYou get 25 days."),
        ("a.rtf", b"{\\rtf1 Hello}", "Hello"),
        ("a.pptx", pptx(), "[Slide 1]\n\n# Launch"),
        ("a.html", b"<style>" + b"p {}" * 900 + b"</style><p>Closed today", "Closed today\n\n[HTML source]"),
    ],
    ids=range(4),
)
async def test_the_same_readers_serve_attachments(name, data, shown):
    attachment, _ = await read_attachment(name, data)
    assert shown in attachment.preview
