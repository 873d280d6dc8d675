"""Finds the other files that shape the pictures."""

import json
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import bpy

from protocol import Caveat


@dataclass
class Dependencies:
    paths: set[Path] = field(default_factory=set)
    missing: dict[Path, str] = field(default_factory=dict)  # what kind of file each is
    damaged: set[Path] = field(default_factory=set)

    def need(self, kind: str, path: Path) -> None:
        path = Path(os.path.normpath(path))
        self.paths.add(path)
        if not os.access(path, os.R_OK):
            self.missing.setdefault(path, kind)

    def check_textures(self, owners: list[bpy.types.ID]) -> None:
        """Asking for an image's size decodes it, so this is only for the materials and the world in a picture."""
        for image in {image for owner in owners if owner for image in images(owner.node_tree)}:
            if image.source == "FILE" and not image.packed_file and path_of(image).is_file() and not image.size[0]:
                self.damaged.add(path_of(image))

    def caveats(self) -> list[Caveat]:
        texts = [f"The {kind} {path} is missing." for path, kind in self.missing.items()]
        texts += [f"The texture {path} cannot be read as an image." for path in sorted(self.damaged)]
        return [Caveat(text=text, remedy="Restore the files, or correct their paths in the project.") for text in texts]


def find(project: Path) -> Dependencies:
    found = Dependencies()
    suffix = project.suffix.lower()
    if suffix == ".obj":
        # The importer also tries this one, unasked.
        found.paths.add(project.with_suffix(".mtl"))
        for path in material_libraries(project):
            found.need("material library", path)
    elif suffix in (".gltf", ".glb"):
        for kind, path in gltf_files(project):
            found.need(kind, path)

    for kind, block in external_blocks():
        path = path_of(block)
        for member in members(block, path):
            found.need(kind, member)
        if is_series(block):
            found.paths.add(path.parent)

    # The rest, such as caches and light profiles, get no warning: Blender also lists files that it no longer needs.
    others = (Path(os.path.normpath(path)) for path in bpy.utils.blend_paths(absolute=True))
    found.paths.update(path for path in others if path.is_absolute() and not re.search("<UDIM>|<UVTILE>", path.name))
    found.paths.discard(project)
    # What comes with Blender, such as the brushes that 5.x lists, changes only when Blender does.
    if bundled := bpy.utils.system_resource("DATAFILES"):
        found.paths = {path for path in found.paths if not path.is_relative_to(bundled)}
    return found


def after_failure(project: Path) -> list[str]:
    """Returns the files that a glTF project names. Other formats open without theirs, and only warn."""
    if project.suffix.lower() not in (".gltf", ".glb"):
        return []
    try:
        return sorted({os.path.normpath(path) for _, path in gltf_files(project)})
    except Exception:  # the project itself is broken, and that error is the one to report
        return []


def path_of(block: bpy.types.ID) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(block.filepath, library=block.library)))


def images(tree: bpy.types.NodeTree | None) -> Iterator[bpy.types.Image]:
    for node in tree.nodes if tree else ():
        if node.type == "GROUP":
            yield from images(node.node_tree)
        elif getattr(node, "image", None):
            yield node.image


def external_blocks() -> Iterator[tuple[str, bpy.types.ID]]:
    data = bpy.data
    kinds = {
        "library": data.libraries,
        "texture": [image for image in data.images if image.source not in ("GENERATED", "VIEWER")],
        "font": [font for font in data.fonts if font.filepath != "<builtin>"],
        "volume": data.volumes,
        "cache": data.cache_files,
    }
    for kind, blocks in kinds.items():
        for block in blocks:
            if block.filepath and block.users and not getattr(block, "packed_file", None):
                yield kind, block


def is_series(block: bpy.types.ID) -> bool:
    return getattr(block, "source", "") in ("TILED", "SEQUENCE") or getattr(block, "is_sequence", False)


def members(block: bpy.types.ID, path: Path) -> list[Path]:
    """Returns the files that a block's path stands for."""
    if not is_series(block):
        return [path]
    if getattr(block, "source", "") == "TILED":
        return [path.with_name(tile_name(path.name, tile.number)) for tile in block.tiles]
    numbered = re.fullmatch(r"(.*?)\d+(\D*)", path.stem)
    if not numbered:
        return [path]
    pattern = re.escape(numbered[1]) + r"\d+" + re.escape(numbered[2] + path.suffix)
    return sorted(other for other in path.parent.glob("*") if re.fullmatch(pattern, other.name)) or [path]


def tile_name(pattern: str, number: int) -> str:
    v, u = divmod(number - 1001, 10)
    return pattern.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{u + 1}_v{v + 1}")


def material_libraries(project: Path) -> Iterator[Path]:
    for name in re.findall(rb"^[ \t]*mtllib[ \t]+(.*\S)", project.read_bytes(), re.MULTILINE):
        yield project.parent / os.fsdecode(name).strip('"')


def gltf_files(project: Path) -> Iterator[tuple[str, Path]]:
    """Reads the file itself, since the importer packs what it finds and forgets the paths."""
    with project.open("rb") as file:
        head = file.read(20)
        text = file.read(struct.unpack_from("<I", head, 12)[0]) if head.startswith(b"glTF") else head + file.read()
    document = json.loads(text)
    for kind, key in (("buffer", "buffers"), ("texture", "images")):
        for entry in document.get(key, []):
            uri = entry.get("uri", "data:")
            if not uri.startswith("data:"):
                yield kind, project.parent / unquote(uri)
