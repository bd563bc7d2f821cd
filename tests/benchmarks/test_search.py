import json

from benchmarks.answers.case import Server
from benchmarks.answers.in_threadhand import contender
from benchmarks.answers.public import read_xquad
from tests.fakes.model import prompt_text


async def test_xquad_is_asked_with_and_without_its_articles(model, tmp_path):
    asked = {"id": "1", "question": "How long is the bridge?", "answers": [{"text": "1,200 metres"}]}
    paragraph = {"context": "The bridge is 1,200 metres long.", "qas": [asked]}
    (tmp_path / "xquad.json").write_text(json.dumps({"data": [{"paragraphs": [paragraph]}]}))
    model.respond = lambda body: "It is 1200 metres." if "1,200" in prompt_text(body) else "11200 metres."
    async with contender(Server(model.url, model.api_key, model.name)) as attempt:
        scored = {
            case.suite: case.problems(await attempt(case)) for case in read_xquad(tmp_path / "xquad.json", 1)
        }
    assert scored == {"xquad-documents": [], "xquad-no-documents": ["lacks '1,200 metres'"]}
