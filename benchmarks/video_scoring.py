"""Scoring video against a plain loop over paddleocr and scikit-image: CPU time, and both sets of scores.

python benchmarks/video_scoring.py BENCHMARK [--cases 3] [--models DIR]

Needs the paddle extra and scikit-image. The predictions are the benchmark's own glyph references. Both sides
use the same decoder and flow method, and neither is charged for loading its models.
"""

import argparse
import io
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import glyphmill
from glyphmill.config.ocr import OcrSettings
from glyphmill.evaluate.scoring import ScoringModels, score_case
from glyphmill.evaluate.texts import language_of
from glyphmill.geometry import as_quad, rectify
from glyphmill.glyphs.reference import quad_mask
from glyphmill.media.clips import Clip
from glyphmill.ocr import load_ocr, ocr_models
from glyphmill.records.benchmark import VideoCase, quads_on
from glyphmill.text import similarity

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.plain_methods import background_scores, warping_error


def plain_loop(case, source, prediction, recognizer):
    clips = [Clip(io.BytesIO(data)) for data in (source, prediction)]
    own = (clips[0].info.width, clips[0].info.height)
    size = (832, 480) if own[0] >= own[1] else (480, 832)
    sources, edited = ([frame.pixels("rgb24", size) for frame in clip.frames()] for clip in clips)
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    texts, backgrounds, errors = [], [], []
    for number, (before, after) in enumerate(zip(sources, edited, strict=True)):
        for edit in case.edits:
            for quad in quads_on([edit], number):
                crop = rectify(after, as_quad(as_quad(quad) * size / own))
                crop = np.rot90(crop) if edit.vertical else crop
                text = recognizer.predict(np.ascontiguousarray(crop[..., ::-1]))[0]["rec_text"].strip()
                texts.append((text == edit.text, similarity(text, edit.text)))
        mask = cv2.resize(quad_mask(quads_on(case.edits, number), own, case.margin), size)
        backgrounds.append(background_scores(before, after, mask))
        if number:
            greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (sources[number - 1], before)]
            flows = search.calc(*greys, None), search.calc(*greys[::-1], None)
            errors.append(warping_error(edited[number - 1], after, *flows))
    return [*np.mean(texts, 0), np.mean(errors), *np.mean(backgrounds, 0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark")
    parser.add_argument("--cases", type=int, default=3, help="spread evenly over the video cases")
    parser.add_argument("--models", default=os.environ.get("GLYPHMILL_MODELS"))
    arguments = parser.parse_args()
    os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")
    from paddleocr import TextRecognition

    cv2.setNumThreads(1)
    instruments = ScoringModels(OcrSettings(precision="float32"), arguments.models, "opencv")
    load_ocr(instruments.ocr, instruments.models)
    language_of("字")  # loads the character table
    model = ocr_models(instruments.ocr)[1]
    recognizer = TextRecognition(
        model_name=model.name.removesuffix("_onnx"),
        model_dir=str(model.locate(arguments.models)),
        engine="onnxruntime",
        engine_config={"intra_op_num_threads": 1},
    )
    benchmark = glyphmill.open_benchmark(arguments.benchmark)
    videos = [case for case in benchmark.cases if isinstance(case, VideoCase)]
    seconds = Counter()
    for case in videos[:: max(len(videos) // arguments.cases, 1)][: arguments.cases]:
        source, prediction = benchmark.read(case.source), benchmark.read(case.reference)
        start = time.process_time()
        (result,) = score_case(case, source, {"reference": prediction}, instruments)
        middle = time.process_time()
        plain = plain_loop(case, source, prediction, recognizer)
        seconds.update(ours=middle - start, plain=time.process_time() - middle)
        both = {
            name: np.round([ours, other], 5).tolist()
            for (name, ours), other in zip(result.scores.items(), plain, strict=True)
        }
        print(case.id, json.dumps(both), file=sys.stderr)
    figures = {f"{side}_cpu_seconds": round(total, 1) for side, total in seconds.items()}
    print(json.dumps(figures | {"speed_up": round(seconds["plain"] / seconds["ours"], 2)}))


if __name__ == "__main__":
    main()
