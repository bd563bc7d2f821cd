import pytest

from bot.common.limits import FILE_BYTES
from bot.tool import ToolError
from tests.tools.files.samples import at, drawn_pdf, pdf
from tools.data.passages import search_text
from tools.data.threads import off_loop
from tools.files.pdf import pdf_text, read_pages
from tools.files.reading import read_as_text


async def test_one_page_is_its_text():
    assert await read_as_text("a.pdf", pdf("Rent is due on the first.")) == "Rent is due on the first."


async def test_pages_are_numbered_and_one_without_text_is_named():
    text = await read_as_text("a.pdf", pdf("Terms", "", "Prices"))
    assert text.startswith("[Page 1]\nTerms\n\n[Page 2]\n(No text")
    assert text.endswith("[Page 3]\nPrices")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf("Terms", encrypted=True), "encrypted"),
        (pdf("", ""), "scan"),
        (pdf("Terms")[:60], "damaged"),
        (b"", "empty"),
    ],
    ids=["encrypted", "scanned", "cut short", "empty"],
)
async def test_an_unusable_file_gets_its_reason(data, reason):
    with pytest.raises(ToolError, match=reason):
        await read_as_text("a.pdf", data)


async def test_a_file_over_the_limit_is_refused():
    with pytest.raises(ToolError, match="25 MB"):
        await read_as_text("a.pdf", bytes(FILE_BYTES + 1))


def lines(*texts, x=72, font="F1"):
    return "".join(at(x, 700 - 15 * number, text, font) for number, text in enumerate(texts))


@pytest.mark.parametrize(
    ("before", "small", "rise", "after", "expected"),
    [
        ("Fee: $120", "1", 4, " a day", "Fee: $120^1 a day"),
        ("Fee: $1,200.", "2,3", 4, "", "Fee: $1,200.^2,3"),
        ("About 10", "12", 4, ", or so", "About 10^12, or so"),
        ("Now 19.", "99", 0, " each", "Now 19.99 each"),
    ],
)
def test_raised_digits_stay_apart_from_their_figure(before, small, rise, after, expected):
    drawn = f"/F1 12 Tf ({before}) Tj /F1 7 Tf {rise} Ts ({small}) Tj /F1 12 Tf 0 Ts ({after}) Tj"
    assert pdf_text(drawn_pdf(f"BT 72 700 Td {drawn} ET")) == expected


def widget(y, entries):
    return f"/Subtype /Widget /Rect [150 {y - 4} 300 {y + 12}] {entries}"


@pytest.mark.parametrize(
    "catalog", ["/AcroForm << /Fields [4 0 R 5 0 R 6 0 R] >>", ""], ids=["form", "merged"]
)
def test_a_form_gives_each_value_beside_its_label(catalog):
    box = "/FT /Btn /AP << /N << /Yes 3 0 R /Off 3 0 R >> >>"
    fields = [
        widget(700, "/FT /Tx /T (f1) /TU (Tenant) /V <FEFF005A006F00EB>"),
        widget(685, f"{box} /T (pets) /V /Yes /AS /Yes"),
        widget(670, f"{box} /T (smoker) /V /Off /AS /Off"),
        widget(655, "/FT /Ch /Ff 131072 /T (term) /Opt [[(6) (Half a year)] [(12) (A year)]] /V (12)"),
        widget(640, "/FT /Ch /Ff 2097152 /T (rooms) /Opt [(Attic) (Hall) (Shed)] /V [(Attic) (Shed)]"),
        widget(625, f"{box} /Ff 32768 /T (heated) /V /Yes /AS /Yes"),
        widget(610, "/FT /Tx /T (phone)"),
        "/Subtype /FreeText /Rect [150 591 300 607] /Contents (3 May)",
        widget(580, f"{box} /T (insured) /V /Yes"),
        widget(565, f"{box.replace('Yes', 'No')} /T (married) /V /No /AS /No"),
        widget(550, "/FT /Sig /T (tenant) /V << /Type /Sig >>"),
        widget(535, "/FT /Tx /T (internal) /V (hidden) /F 2"),
    ]
    labels = lines("Name", "Pets", "Smoker", "Term", "Rooms", "Heated", "Phone", "Date")
    assert pdf_text(drawn_pdf(labels, annotations=fields, catalog=catalog)).split("\n") == [
        "| Name | [Tenant: Zoë] |",
        "| Pets | [pets: checked] |",
        "| Smoker | [smoker: not checked] |",
        "| Term | [term: A year] |",
        "| Rooms | [rooms: Attic, Shed] |",
        "| Heated | [heated: Yes selected] |",
        "| Phone | [phone: left blank] |",
        "| Date | [3 May] |",
        "|  | [insured: checked] |",
        "|  | [married: No checked] |",
        "|  | [tenant: signed] |",
    ]


LEDGER = [["Item", "Paid in", "Paid out", "Left"], ["Grant", "90", "", "90"], ["Paint", "", "35", "55"]]


def table(rows, *, by_column=False, indent=0, step=16):
    cells = [(row, column) for row in range(len(rows)) for column in range(4) if rows[row][column]]
    return "".join(
        at(72 + 110 * column + (indent if row and column else 0), 500 - step * row, rows[row][column])
        for row, column in sorted(cells, key=lambda cell: cell[::-1] if by_column else cell)
    )


@pytest.mark.parametrize(
    "stream",
    [
        table(LEDGER),
        table(LEDGER, by_column=True),
        table(LEDGER, indent=70),
        table(LEDGER, step=60),
        "0 1 -1 0 612 0 cm " + table(LEDGER),
        table(LEDGER) + "0.7 0.7 -0.7 0.7 200 470 cm " + at(0, 0, "DRAFT"),
    ],
    ids=["by row", "by column", "numbers to the right", "roomy", "sideways", "watermark"],
)
def test_a_table_keeps_its_blank_cells(stream):
    assert pdf_text(drawn_pdf(stream)).split("\n")[:3] == [f"| {' | '.join(row)} |" for row in LEDGER]


@pytest.mark.parametrize(
    "rows",
    [
        [["Nails", "", "5", "50"], ["Glue", "", "8", "42"]],
        [["Nails", "", "5", ""], ["Glue", "", "8", ""]],
        [["Gift", "$7.50", "", ""]],
    ],
)
def test_a_table_keeps_its_columns_on_the_next_page(rows):
    head = at(72, 760, "Accounts") + at(402, 760, "2")
    pages = read_pages(drawn_pdf(table(LEDGER), head + table(rows)))
    assert pages[1].text.split("\n") == ["Accounts 2", *(f"| {' | '.join(row)} |" for row in rows)]


def test_columns_of_prose_and_lists_are_no_tables():
    left, right = ([f"Line {n} of the {side} column here" for n in range(4)] for side in ("left", "right"))
    assert pdf_text(drawn_pdf(lines(*left) + lines(*right, x=320))).split("\n") == left + right
    steps = at(72, 700, "1.") + at(110, 700, "Sand") + at(72, 685, "2.") + at(110, 685, "Paint")
    assert pdf_text(drawn_pdf(steps)) == "1. Sand\n2. Paint"


async def test_words_broken_over_lines_are_whole():
    broken = [
        "The refur-",
        "bishment is long-",
        "term, as long-term Franco-",
        "German pre-",
        "and post-war work: e-",
        "mail us, or see www.example.org/our-",
        "plans",
    ]
    text = pdf_text(drawn_pdf(lines(*broken)))
    assert " ".join(text.split()) == (
        "The refurbishment is long-term, as long-term Franco-German pre- and post-war work: "
        "e-mail us, or see www.example.org/our-plans"
    )
    assert not (await off_loop(search_text, text, "refurbishment")).empty
    assert [page.text for page in read_pages(pdf("the refur-", "bishment ends"))] == [
        "the refurbishment",
        "ends",
    ]
    numbered = drawn_pdf(lines("the refur-") + at(72, 40, "1"), lines("Handbook", "bishment ends"))
    assert [page.text for page in read_pages(numbered)] == ["the refurbishment\n1", "Handbook\nends"]


def test_a_word_is_whole_over_two_columns():
    left = lines("The lift is out of use while", "the engineers do their", "work, and the whole refur-")
    right = at(330, 720, "bishment takes a fortnight") + at(330, 706, "or so, from the first of May.")
    assert "refurbishment" in pdf_text(drawn_pdf(left + right))


@pytest.mark.parametrize("head", ["example.org, page", "The staff handbook of the firm, " * 2 + "page"])
def test_a_running_head_is_no_part_of_a_broken_word(head):
    pages = drawn_pdf(lines(f"{head} 1", "the refur-"), lines(f"{head} 2", "bishment ends"))
    assert [page.text for page in read_pages(pages)] == [f"{head} 1\nthe refurbishment", f"{head} 2\nends"]


@pytest.mark.parametrize(
    ("letters", "drawn", "text"),
    [
        (["ﬃ", "o", "c", "e"], "bacd", "office"),
        ("םולשדח", "abcd 120 ef", "חד 120 שלום"),
        (["ﻡ", "ﻼ", "ﺳ"], "abc", "سلام"),
        (["م", "لا", "س"], "abc", "سلام"),
        ("םולשדח", "TO SAY abcd ef IN TOWN", "TO SAY חד שלום IN TOWN"),
        (["𠮷", "田"], "ab AB", "𠮷田 AB"),
    ],
    ids=["ligature", "Hebrew", "Arabic shapes", "Arabic ligature", "both directions", "rare character"],
)
def test_letters_come_in_reading_order(letters, drawn, text):
    assert pdf_text(drawn_pdf(lines(drawn, font="F2"), letters=letters)) == text


async def test_a_page_whose_letters_are_unknown_is_named():
    glyphs = "BT /F3 12 Tf 72 700 Td <01a401b201c7000301d101a9> Tj ET"
    good, bad = read_pages(drawn_pdf(lines("Terms"), glyphs))
    assert (good, bad.text) == (("Terms", ""), "")
    assert "unreadable" in bad.problem
    with pytest.raises(ToolError, match="unreadable"):
        await read_as_text("a.pdf", drawn_pdf(glyphs))


def test_a_scan_with_a_stamp_is_named():
    picture = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "
    assert "mostly a picture" in read_pages(drawn_pdf(picture + lines("Scanned on 3 May")))[0].problem
