"""Encoding each medium. Files are fetched, decoded and encoded in several threads at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from dissent.domain import Encoding, Floats, Medium
from dissent.encoders.naming import cores
from dissent.errors import DissentError, UnreadableError
from dissent.files.formats import decode
from dissent.limits import LONGEST_TEXT
from dissent.store.home import Home
from dissent.training.addresses import Files, addresses

Piece = tuple[Medium, str]
"""A text, or a line for each of some files' addresses."""

WRITTEN = (Medium.TEXT, Medium.ANSWER)
"""The pieces that are texts."""
WAITING_THREADS = 2
"""Beyond one for each core, so that the processor has work while files arrive."""


def as_words(data: bytes) -> str:
    """Return a text file's text."""
    try:
        return decode(data, "")[0][:LONGEST_TEXT]
    except DissentError:
        raise UnreadableError("it is no text") from None


def load(home: Home, encoding: Encoding, medium: Medium) -> Callable[[bytes], Floats]:
    """Return what embeds one file of a medium. Its network is loaded once for the process."""
    exports = home.settings.folder("onnx")
    if medium is Medium.ANSWER and (asking := encoding.asking):
        from dissent.encoders.asked import load_asked

        (asked := load_asked(asking.model, exports)).check(asking)
        return lambda data: asked.ask(asking, [data.decode()])[0]
    encoding = replace(encoding, asking=None)
    if medium is Medium.IMAGE:
        from dissent.encoders.images import load_image_encoder
        from dissent.files.pictures import pixels

        images = load_image_encoder(encoding, exports)
        return lambda data: images.encode(pixels(data, images.side))
    if medium is Medium.AUDIO:
        from dissent.encoders.audio import RATE, SECONDS, load_audio_encoder
        from dissent.files.sounds import samples

        audio = load_audio_encoder(str(encoding.audio_encoder))
        return lambda data: audio.encode(samples(data, RATE, SECONDS))
    from dissent.encoders.encoder import load_encoder

    texts = load_encoder(encoding, exports)
    return lambda data: texts.encode([as_words(data)])[0]


def encode(
    home: Home, encoding: Encoding, medium: Medium, values: Sequence[str], files: Files
) -> Sequence[Floats | str]:
    """Return a float16 row for each value, or why it has none. Several files are averaged."""
    exports = home.settings.folder("onnx")
    if medium is Medium.TEXT:
        from dissent.encoders.encoder import load_encoder

        return list(load_encoder(replace(encoding, asking=None), exports).encode(values))
    if medium is Medium.ANSWER and encoding.asking:
        from dissent.encoders.asked import load_asked

        return list(load_asked(encoding.asking.model, exports).ask(encoding.asking, values))
    embed = load(home, encoding, medium)

    def one(value: str) -> Floats | str:
        try:
            rows = [embed(files.get(address)) for address in addresses(value)]
        except UnreadableError as error:
            return str(error)
        return np.mean(rows, axis=0).astype(np.float16) if rows else "it has no address"

    with ThreadPoolExecutor(cores() + WAITING_THREADS) as threads:
        return list(threads.map(one, values))
