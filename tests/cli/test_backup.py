"""`backup` and `restore`, as an operator types them."""


async def test_from_a_server_to_the_embedded_store_after_doctor(cli, model):
    model.respond = lambda _: "Hello."
    await cli("ask", "/vars set team Otters")
    saved = await cli("backup", "team.backup")
    assert (saved.status, saved.out.startswith("Saved 3 keys from Redis at 127.0.0.1")) == (0, True), saved
    await cli("doctor", REDIS_URL=None)
    mistaken = await cli("backup", "team.backup", REDIS_URL=None)
    assert (mistaken.status, "is empty, so team.backup is left alone" in mistaken.err) == (2, True), mistaken
    restored = await cli("restore", "team.backup", REDIS_URL=None)
    assert (restored.status, "to embedded Redis" in restored.out) == (0, True), restored
    assert "Otters" in (await cli("ask", "/vars list", REDIS_URL=None)).out


async def test_a_file_that_cannot_be_used_is_named(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    for command, name, cause in (
        ("backup", "notes.txt", "exists and is no backup"),
        ("backup", "nowhere/team.backup", "cannot be written: No such file"),
        ("restore", "missing.backup", "cannot be read: No such file"),
    ):
        finished = await cli(command, name)
        assert (finished.status, f"{name} {cause}" in finished.err) == (2, True), finished
    assert (tmp_path / "notes.txt").read_text() == "Mine."
