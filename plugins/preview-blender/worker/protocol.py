"""What the plugin and the worker say to each other. protocol.go is the other side."""

from typing import Literal, TypedDict

View = Literal["camera", "perspective", "front", "right", "top", "orbit"]
Facts = dict[str, str | int | bool]


class PreviewError(Exception):
    """A failure whose text is meant for the user."""


class Greeting(TypedDict):
    version: str
    release: int
    binary: str


class Shot(TypedDict):
    id: str
    view: View
    lit: bool


class Options(TypedDict):
    width: int | None
    height: int | None
    frame: int | None
    camera: str | None
    engine: Literal["eevee", "cycles"] | None
    samples: int | None
    steps: int | None


class Request(TypedDict):
    project: str
    out_dir: str
    shots: list[Shot]
    options: Options
    has_gl: bool


class Picture(TypedDict):
    file: str
    width: int
    height: int
    seconds: float
    engine: str


class Caveat(TypedDict):
    """A way in which the pictures are not the project as it is."""

    text: str
    remedy: str


class Result(TypedDict):
    pictures: dict[str, Picture]
    metadata: str
    facts: Facts
    dependencies: list[str]
    warnings: list[Caveat]
