import pytest

from bot.common import redaction
from bot.common.errors import Refused
from tests.tools.files.documents.samples import docx, paragraph, passages, pptx, word_table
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


def test_word():
    assert passages("a.docx", HANDBOOK) == [
        ("You get 25 days.[1]\n\n| Years | Extra |\n|---|---|\n| 5 | 2 |", ("Handbook", "Leave"), ""),
        ("1. Pro rata.", ("Footnotes",), ""),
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
    tables = "| Plan | Price |\n|---|---|\n| Team | 12 |\n\n"
    tables += "|  | Sales |\n|---|---|\n| East | 19.5 |\n| West | 21 |"
    assert deck.passages == [
        ("Ships in May\nCosts little\n\nSpeaker notes: Mention the delay.", ("Launch",), "slide 1"),
        (f"Above the table\n\n{tables}\n\nPlan, then build", (), "slide 2"),
    ]
    assert (deck.title, deck.pages) == ("Launch", 4)
    assert deck.notes == ("Slide 4: Hidden, and so not read.", "Slide 3: No text: blank or a picture.")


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
    ids=range(12),
)
def test_html(markup, text):
    assert passages("a.html", markup)[0].text == text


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
