"""Reads which Blender saved a file without opening it, since a newer one's file can crash this one."""

import ctypes
import importlib.util
import re
import zlib
from pathlib import Path

LENGTH = 17


def saved_by(project: Path) -> int:
    """Returns the release, such as 405 for 4.5, or 0 if there is no header to read."""
    # BLENDER-v405 up to 4.5, and then BLENDER17-01v0500.
    match = re.match(rb"BLENDER(?:[-_]|\d\d-\d\d)[vV](\d{3,4})", read(project))
    return int(match[1]) if match else 0


def read(project: Path) -> bytes:
    with project.open("rb") as file:
        start = file.read(1 << 18)  # holds a whole block of Zstandard
    if start.startswith(b"\x1f\x8b"):
        try:
            return zlib.decompressobj(wbits=31).decompress(start, LENGTH)
        except zlib.error:
            return b""
    return unzstd(start) if start.startswith(b"\x28\xb5\x2f\xfd") else start


def unzstd(start: bytes) -> bytes:
    """Blender's own builds bundle a module for this, and a distribution's build has loaded the system's library."""
    if importlib.util.find_spec("zstandard"):
        import zstandard

        try:
            return bytes(zstandard.ZstdDecompressor().stream_reader(start).read(LENGTH))
        except zstandard.ZstdError:
            return b""

    zstd = ctypes.CDLL(None)
    if not hasattr(zstd, "ZSTD_decompressStream"):
        return b""
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    header = ctypes.create_string_buffer(LENGTH)
    target, source = Buffer(ctypes.cast(header, ctypes.c_char_p), LENGTH), Buffer(start, len(start))
    zstd.ZSTD_decompressStream(stream, ctypes.byref(target), ctypes.byref(source))
    zstd.ZSTD_freeDStream(stream)
    return header.raw


class Buffer(ctypes.Structure):
    """ZSTD_inBuffer and ZSTD_outBuffer."""

    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t))
