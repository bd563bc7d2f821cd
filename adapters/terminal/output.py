"""What the terminal leaves for other programs: saved files, and an outcome as JSON."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

from bot.messages import File, Outcome


def save(file: File, parent: Path | None = None) -> Path:
    """In a new folder that only this user can read, within `parent` or the temporary folder."""
    if parent:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-") if parent else "threadhand-", dir=parent)
    # 60 characters are within a file system's 255 bytes in any script.
    path = Path(folder).absolute() / Path(file.name).name[-60:]
    path.write_bytes(file.content)
    return path


def as_json(outcome: Outcome, folder: Path) -> str:
    """Saves the outcome's files within `folder`."""
    fields: dict[str, Any] = outcome.model_dump(mode="json", exclude={"files"})
    if texts := [file for file in outcome.files if file.media_type.startswith(("text/", "application/json"))]:
        fields["file"] = {"name": texts[0].name, "content": texts[0].content.decode(errors="replace")}
    fields["files"] = [_saved(file, folder) for file in outcome.files]
    return json.dumps({name: value for name, value in fields.items() if name != "ref" or value})


def _saved(file: File, folder: Path) -> dict[str, str | None]:
    try:
        return {"name": file.name, "path": str(save(file, folder))}
    except OSError as error:
        return {"name": file.name, "path": None, "error": f"{error.strerror}: {folder}"}
