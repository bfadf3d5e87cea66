"""Reading part of a dataset's clip. It is always H.264 in BT.709, so none of `Clip`'s care is needed."""

import io

import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from glyphmill.errors import Rejected
from glyphmill.geometry import Image
from glyphmill.media.containers import open_container, picture_stream
from glyphmill.media.pasting import samples
from glyphmill.media.regions import YUV_TO_RGB


def read_frames(mp4: bytes, start: int, count: int, size: tuple[int, int]) -> Image:
    """(count, height, width, 3) RGB frames from `start` on, resized to `size`."""
    frames, reformatter = np.empty((count, size[1], size[0], 3), np.uint8), VideoReformatter()
    with open_container(io.BytesIO(mp4)) as container:
        stream = picture_stream(container)
        stream.codec_context.thread_count = 1
        packets = list(container.demux(stream))
        times = sorted(packet.pts for packet in packets if packet.pts is not None)
        wanted, done = dict(zip(times[start:], frames, strict=False)), 0
        for packet in packets:
            # An unwanted frame is decoded only if others are built on it.
            stream.codec_context.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            for frame in stream.decode(packet):
                if frame.pts in wanted and not frame.is_corrupt:
                    resized = reformatter.reformat(
                        frame, *size, "yuv444p", interpolation=Interpolation.AREA, threads=1
                    )
                    # OpenCV converts several times faster than swscale, and as exactly.
                    cv2.transform(
                        cv2.merge([samples(each) for each in resized.planes]), YUV_TO_RGB, wanted[frame.pts]
                    )
                    done += 1
            if done == count:
                return frames
    raise Rejected("unreadable", f"damaged clip: it lacks some of frames {start} to {start + count - 1}")
