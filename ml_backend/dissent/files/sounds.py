"""Decoding recordings. This needs the extra `audio`."""

import io

import av
import numpy as np

from dissent.domain import Floats
from dissent.errors import UnreadableError

_OPTIONS = {
    "format_whitelist": "wav,mp3,flac,ogg,aac,aiff,mov,mp4,m4a,matroska,webm",
    "protocol_whitelist": "none",
}
"""A playlist would else have other files opened."""


def samples(data: bytes, rate: int, seconds: int) -> Floats:
    """Return a recording's first seconds in mono."""
    found, size = [], 0
    try:
        with av.open(io.BytesIO(data), "r", container_options=_OPTIONS) as recording:
            mono = av.AudioResampler("flt", "mono", rate)
            for frame in (x for each in recording.decode(audio=0) for x in mono.resample(each)):
                found.append(frame.to_ndarray()[0])
                if (size := size + len(found[-1])) >= rate * seconds:
                    break
        return np.nan_to_num(np.concatenate(found)[: rate * seconds].astype(np.float32))
    except (av.FFmpegError, IndexError, ValueError):
        raise UnreadableError("it is damaged, or no recording of a known format") from None
