from tests.terminal import terminal


async def test_quotes_are_part_of_a_program_and_of_no_other_input(backends):
    async with terminal(backends) as say:
        for typed, answer in [
            ("python 'tea'", "tea"),
            ("python “green tea”", "green tea"),
            ("python print(“tea”)", "tea"),
            ('python "print(6 * 7)"', "42"),
            ("python `len('tea')`", "3"),
            ("""python '{"code": "6 * 7"}'""", "42"),
            ("calculator “6 * 7”", "42"),
        ]:
            assert (await say(f"/run {typed}")).answer.strip("`\n") == answer
