import pytest

from bot.common.errors import Refused
from tests.tools.files.support import read, rows

TABLE = "| item | n |\n|---|--:|\n| rug | 4 |\n| bed | 5 |\n"


@pytest.mark.parametrize("name", ["page.md", "page.txt", "page.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "# Leave\n\nAsk your lead first, then book it.\n\n## Sick days\n\n- Call in, before nine\n- Rest\n",
        "We open at nine, and close at five.\nOn Fridays, we close at noon.\nRing first, if in doubt.\n",
        "Dear all,\n\nThe lift will be out of order for 1,000\nhours or so, which we all regret.\n\nBo\n",
        "Policy\n\n\tStaff must badge in at the front door.\n\tVisitors are signed in by their host.\n",
        "The whole of this file is one line of text.",
        "# 休假\n\n请先询问主管，然后预订。\n病假请在九点前致电。\n",
        "# Rooms\n\n" + "Each room must be booked a day ahead, and left clean.\n" * 5 + "\n" + TABLE,
    ],
    ids=range(7),
)
def test_prose_is_refused_with_what_to_do(name, text):
    with pytest.raises(Refused, match=r"not a table.*attach it to a question"):
        read(text, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "faq.txt",
            'question,answer\nWhen do you open on a Monday?,"At nine, as a rule."\nAnd then?,At ten.\n',
        ),
        ("faq.txt", "topic, answer\nhours, We open at nine on most days.\nkeys, Ask at the desk for one.\n"),
        (
            "faq.csv",
            'topic,answer\nhours,"We open at nine.\nWe close at five.\nCome by then."\nkeys,"Ask.\nDo so."\n',
        ),
        ("said.csv", "comment\nThe soup was cold, I must say.\nWe will be back next week for more.\n"),
        ("towns.txt", "town\nSt Ives\nBath\n"),
        ("stock.md", "# Stock\n\nAs counted in May.\n\n" + TABLE),
    ],
    ids=range(6),
)
def test_tables_of_words_are_still_tables(name, text):
    assert len(rows(text, name)) == 2


def test_each_table_of_a_page_is_read():
    page = read(f"# North\n\n{TABLE}\n# South\n\n{TABLE}", "stock.md")
    assert [list(table.rows()) for table in page.tables] == [[["rug", 4], ["bed", 5]]] * 2
    assert "not the text around them" in page.notes[0]
