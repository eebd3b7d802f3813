"""Reading images, within a limit on their pixels, and writing them."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from dissent.domain import Floats
from dissent.errors import UnreadableError
from dissent.limits import MOST_PIXELS

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decoded(data: bytes, side: int) -> Image.Image:
    """Return an image in RGB as a browser shows it, perhaps shrunk, but not below some pixels."""
    too_large = UnreadableError(f"it has more than {MOST_PIXELS // 10**6} million pixels")
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise too_large
        image.draft("RGB", (side, side))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # More than 8 bits, which converting would clip.
            levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
            image = Image.fromarray(255 * (levels - levels.min()) / (np.ptp(levels) or 1))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except UnreadableError:
        raise
    except Exception:  # Each format's decoder has its own errors.
        raise UnreadableError("it is damaged, or no image of a known format") from None


def pixels(data: bytes, side: int) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    """Return a whole image, squeezed into a square."""
    return np.asarray(decoded(data, side).resize((side, side), Image.Resampling.BICUBIC))


def thumbnail(data: bytes, side: int) -> bytes:
    """Return an image as a JPEG of at most some pixels, which can hold nothing but a picture."""
    image, found = decoded(data, side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(found, "JPEG", quality=90)
    return found.getvalue()


def write_polygon(path: Path, side: int, corners: Floats, colour: Sequence[int]) -> None:
    """Write a square image of a filled shape on white."""
    image = Image.new("RGB", (side, side), "white")
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=tuple(colour))
    image.save(path)
