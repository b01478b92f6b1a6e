"""The application's icon in each system's format. Both are lists of PNG pictures."""

import struct

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgRenderer

from installer.tools import CHECKOUT

DRAWING = CHECKOUT / "resources" / "icons" / "clinistat.svg"
ICO_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic13": 256, b"ic09": 512, b"ic10": 1024}
# The Dock's icons leave more room around them than the drawing does.
MACOS_MARGIN = 0.055


def windows_icon() -> bytes:
    pictures = [_png(size) for size in ICO_SIZES]
    header, offset = struct.pack("<3H", 0, 1, len(pictures)), 6 + 16 * len(pictures)
    for size, picture in zip(ICO_SIZES, pictures, strict=True):
        header += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return header + b"".join(pictures)


def macos_icon() -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">4sI", kind, 8 + len(content)) + content

    return chunk(b"icns", b"".join(chunk(kind, _png(size, MACOS_MARGIN)) for kind, size in ICNS_SIZES.items()))


def _png(size: int, margin: float = 0.0) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    start, side = size * margin, size * (1 - 2 * margin)
    with QPainter(image) as painter:
        QSvgRenderer(str(DRAWING)).render(painter, QRectF(start, start, side, side))
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
