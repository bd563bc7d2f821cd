import json

from bot.agent.state import Answer, Step, TurnState
from bot.messages import File, Outcome


def test_files_of_any_bytes_survive_being_stored():
    files = (File("a.png", bytes(range(256)), "image/png"), File("b.csv", "é".encode(), "text/csv"))
    outcome = Outcome(status="answered", answer="Here.", files=files)
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome
    state = TurnState(steps={"/0": Step(tool="chart", input={}, files=files)})
    assert TurnState.model_validate_json(state.model_dump_json(exclude_defaults=True)) == state


def test_a_single_text_file_of_format_1_opens():
    stored = json.dumps({"text": "Rows", "file": {"name": "rows.csv", "content": "é,2"}})
    assert Answer.model_validate_json(stored).files == (File("rows.csv", "é,2".encode(), "text/plain"),)
    assert Answer.model_validate_json('{"text": "", "file": null}').files == ()
