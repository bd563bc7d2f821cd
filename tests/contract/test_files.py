"""Data tools added from chat, and files attached to questions."""

from tests.contract.support import PIXEL, ask, idle
from tests.fakes.model import Call, prompt_text, tool_names, tool_results
from tests.fakes.model_rules import has_images

PRICES = "Price list\n\nitem;price\ndesk;200,50\nlamp;30,25\n".encode("utf-16")


async def test_added_data_is_previewed_and_there_for_every_replica(chat, start, model):
    async with start():
        preview = await chat.command("data add", name="prices", files={"prices.csv": PRICES})
    assert "200.5" in preview.text
    model.script(
        Call("prices", query="mahogany desk"),
        Call("prices", sql="SELECT sum(price) FROM prices"),
        "Done.",
        "No.",
    )
    async with start():
        await ask(chat, "What does a mahogany desk cost?")
        await ask(chat, "And here?", channel="random")
    closest, total = tool_results(model.requests[2])
    assert "200.5" in closest
    assert "230.75" in total
    assert "prices" not in tool_names(model.requests[3])


async def test_removed_data_comes_back_with_undo(chat, bot):
    await chat.command("data add", name="prices", files={"prices.csv": PRICES})
    assert "prices.csv" in (await chat.command("data show", name="prices")).text
    await chat.command("data remove", name="prices")
    assert "no data tools" in (await chat.command("data list")).text
    await chat.command("undo")
    assert "30.25" in (await chat.command("run", tool="prices", input="lamp")).text


async def test_an_ambiguous_file_names_the_cause_and_the_mend_works(chat, bot):
    files = {"days.csv": b"day,count\n01/02/2024,1\n03/04/2024,2\n"}
    assert "01/02/2024" in (await chat.command("data add", name="days", files=files)).text
    assert "2024-02-01" in (await chat.command("data add", name="days", dates="dmy", files=files)).text


async def test_a_long_direct_table_arrives_as_a_file_without_formulas(chat, bot, model, redis):
    rows = "".join(f"item {n},=1+{n}\n" for n in range(200))
    await chat.command(
        "data add", name="stock", direct=True, files={"stock.csv": f"item,note\n{rows}".encode()}
    )
    model.script(Call("stock"))
    sent = await chat.say("Show the stock")
    await chat.answer(sent)
    await idle(redis)
    [content] = [content.decode() for reply in chat.replies(sent) for content in reply.files.values()]
    assert "item 199" in content
    assert ",=" not in content


async def test_an_attachment_is_usable_for_the_rest_of_its_thread_only(chat, bot, model):
    sales = "region,amount\n" + "north,2\nsouth,3\n" * 1000
    model.script(
        "Got it.",
        Call("attachment", name="sales.csv", sql="SELECT sum(amount) FROM sales"),
        "5000.",
        "No file.",
    )
    sent = await chat.say("Here", files={"sales.csv": sales.encode(), "note.txt": b"Figures are in euros."})
    await chat.answer(sent)
    await ask(chat, "The total?", thread=sent, mention=False)
    await ask(chat, "And here?")
    assert "Figures are in euros.</data>" in prompt_text(model.requests[1])
    assert "5000" in tool_results(model.requests[2])[0]
    assert "attachment" not in tool_names(model.requests[3])
    assert "euros" not in prompt_text(model.requests[3])


async def test_a_file_that_cannot_be_used_is_named_with_the_reason(chat, bot, model):
    model.script("I see no file.")
    answer = await ask(chat, "Read this", files={"tool.exe": b"MZ\x00\x01\x00\x00\xff" * 100})
    assert "I couldn't use `tool.exe`: " in answer.text
    assert "tool.exe" in prompt_text(model.requests[0])


async def test_images_go_to_a_model_that_takes_them(chat, bot, model):
    model.script("A pixel.", "I cannot see it.")
    await ask(chat, "What is this?", files={"dot.png": PIXEL})
    assert has_images(model.requests[0])
    model.images = False
    answer = await ask(chat, "And this?", files={"dot.png": PIXEL})
    assert "dot.png: the model takes no images" in answer.text


async def test_files_of_one_name_stay_apart_and_images_never_block_a_thread(chat, start, model):
    model.respond = lambda _: "Seen."
    async with start(context_tokens=4096):
        sent = await chat.say("One", files={"image.png": PIXEL})
        await chat.answer(sent)
        answer = await ask(chat, "Two more", thread=sent, files={"image.png": PIXEL, "other.png": PIXEL})
        assert (await ask(chat, "Thanks", thread=sent)).text == "Seen."
    assert "`image (2).png`: this model has room for 1 image at once" in answer.text
    assert has_images(model.requests[-1])


async def test_undo_gets_past_data_that_has_expired(chat, bot, redis):
    await chat.command("data add", name="prices", files={"prices.csv": PRICES})
    await chat.command("tools disable", name="date")
    await chat.command("data remove", name="prices")
    redis.command("DEL", *redis.command("KEYS", "*:blob:*"))
    assert "cannot be undone" in (await chat.command("undo")).text
    assert "switched date off" in (await chat.command("undo")).text
