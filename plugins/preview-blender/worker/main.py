"""The script that Blender runs: it serves the plugin's requests until their pipe closes."""

import json
import os
import sys
import traceback
from pathlib import Path
from typing import TextIO

import bpy

sys.path.insert(0, str(Path(__file__).parent))

import dependencies
import engines
import header
import loading
import preview
from protocol import Greeting, PreviewError, Request

REQUESTS, REPLIES = 3, 4


def send(replies: TextIO, **reply: object) -> None:
    print(json.dumps(reply, allow_nan=False), file=replies, flush=True)


def explain(error: Exception) -> str:
    if isinstance(error, PreviewError | OSError):
        return str(error)
    if isinstance(error, RuntimeError):  # what one of Blender's operators has reported
        return loading.last_line(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} at {Path(place.filename).name}:{place.lineno}, in Blender {bpy.app.version_string}"


def serve(requests: TextIO, replies: TextIO) -> None:
    major, minor, patch = bpy.app.version
    binary = os.path.realpath(bpy.app.binary_path)
    send(replies, value=Greeting(version=f"{major}.{minor}.{patch}", release=major * 100 + minor, binary=binary))
    if "--try-gl" in sys.argv:
        engines.try_gl()
        send(replies, value=True)

    for line in requests:
        request: Request = json.loads(line)
        project = Path(request["project"])
        try:
            send(replies, value=header.saved_by(project))
            caveats = loading.load(project)
            send(replies, value={})
            send(replies, value=preview.make(request, caveats))
        except Exception as error:
            send(replies, error=explain(error), dependencies=dependencies.after_failure(project))


if __name__ == "__main__":
    serve(os.fdopen(REQUESTS, encoding="utf-8"), os.fdopen(REPLIES, "w", encoding="utf-8"))
