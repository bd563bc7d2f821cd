"""Shrinks an image to the size that a model uses. Runs in a child process."""

import io
import math

from PIL import Image, ImageOps
from PIL.ExifTags import Base

from bot.common.errors import Refused
from tools.files import limits


def shrink(data: bytes) -> bytes:
    """An image that is small, upright and still comes back as it is."""
    Image.MAX_IMAGE_PIXELS = None  # _shrink has a limit of its own, before any pixel is decoded
    try:
        return _shrink(data)
    except (OSError, SyntaxError, ValueError):  # Pillow raises each for a broken file
        raise Refused("The image is damaged or cut short. Save it again.") from None


def _shrink(data: bytes) -> bytes:
    image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
    width, height = image.size
    is_jpeg = image.format in ("JPEG", "MPO")
    most = limits.JPEG_PIXELS if is_jpeg else limits.IMAGE_PIXELS
    if width * height > most:
        raise Refused(
            f"The image has {width:,} by {height:,} pixels, and the limit is {most // 10**6} million."
        )

    scale = min(1, limits.STORED_SIDE / max(image.size), math.sqrt(limits.STORED_PIXELS / (width * height)))
    size = (max(int(width * scale), 1), max(int(height * scale), 1))
    image.draft(None, size)  # a JPEG can be decoded at a fraction of its size
    image.load()
    upright = image.getexif().get(Base.Orientation, 1) == 1
    still = not getattr(image, "is_animated", False)
    if scale == 1 and upright and still and len(data) <= limits.STORED_IMAGE_BYTES:
        return data

    small = ImageOps.exif_transpose(_in_rgb(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=3))
    if small.mode == "RGBA":
        small = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    # A screenshot's small print stays sharp in a PNG.
    if not is_jpeg and len(png := _encode(small, "PNG")) <= limits.STORED_IMAGE_BYTES:
        return png
    return _encode(small, "JPEG")


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":  # converting would clip its values to white
        image = image.point(lambda value: value / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _encode(image: Image.Image, kind: str) -> bytes:
    output = io.BytesIO()
    image.info.clear()
    image.save(output, kind, quality=85)
    return output.getvalue()
