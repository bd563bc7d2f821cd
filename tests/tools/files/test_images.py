import io
import struct
import zlib

import pytest
from PIL import Image
from PIL.ExifTags import Base

from bot.tool import ToolError
from tests.tools.files.samples import noise, saved
from tools.files import limits
from tools.files.reading import read_attachment


async def stored(data):
    attachment, content = await read_attachment("picture", data)
    image = Image.open(io.BytesIO(content))
    assert (attachment.kind, attachment.media_type) == ("image", image.get_format_mimetype())
    return image, content


async def test_a_large_photo_is_stored_small_upright_and_without_its_metadata():
    photo, exif = noise(3600, 2700), Image.Exif()
    photo.paste("red", (0, 0, 900, 900))
    exif.update({Base.Orientation: 6, Base.Make: "Phone"})
    data = saved(photo, "JPEG", quality=97, exif=exif)
    image, content = await stored(data)
    assert len(data) > 10 * limits.MEGABYTE > 10 * len(content)
    assert (image.size, dict(image.getexif())) == ((1095, 1460), {})
    assert image.getpixel((1000, 50)) == pytest.approx((255, 0, 0), abs=10)  # the top left is now top right


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
async def test_a_small_image_is_kept_as_it_is(kind):
    data = saved(noise(40, 30), kind)
    assert (await stored(data))[1] == data


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "seen"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("P", (0, 0, 255), "GIF", (0, 0, 255)),
        ("I;16", 0x8000, "PNG", (128, 128, 128)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
    ],
)
async def test_colours_survive_shrinking(mode, colour, kind, seen):
    image, _ = await stored(saved(Image.new(mode, (4096, 100), colour), kind))
    assert (image.size, image.format) == ((2048, 50), "JPEG" if kind == "JPEG" else "PNG")
    assert image.getpixel((9, 9)) == pytest.approx(seen, abs=3)


async def test_a_photo_saved_as_png_becomes_a_jpeg():
    image, content = await stored(saved(noise(1000, 800), "PNG"))
    assert (image.format, image.size, len(content) < limits.MEGABYTE) == ("JPEG", (1000, 800), True)


async def test_an_animation_is_stored_as_its_first_frame():
    first, second = (Image.new("RGB", (20, 20), colour) for colour in ("red", "blue"))
    image, _ = await stored(saved(first, "GIF", save_all=True, append_images=[second]))
    assert (image.is_animated, image.getpixel((0, 0))) == (False, (255, 0, 0))


async def test_a_vast_image_is_refused_by_its_header():
    data = saved(noise(1, 1), "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    with pytest.raises(ToolError, match="60,000 by 60,000 pixels, and the limit is 50 million"):
        await stored(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize("length", [12, 3000])
async def test_a_broken_image_is_named_as_that(length):
    with pytest.raises(ToolError, match="damaged or cut short"):
        await stored(saved(noise(200, 200), "JPEG")[:length])
