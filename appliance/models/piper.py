"""A Piper voice cut in two, so that its sound can be made a little at a time."""

import json
import shutil
from pathlib import Path

import onnx
from onnx.utils import Extractor

from nora.errors import BadInput


def convert(model: Path, target: Path) -> None:
    config = model.with_name(f"{model.name}.json")
    if json.loads(config.read_text())["num_speakers"] > 1:
        raise BadInput(f"{model.stem} has several speakers: choose a voice with one")
    whole = onnx.load(model)
    first = next(n for n in whole.graph.node if "dec.conv_pre.weight" in n.input)
    seam = onnx.helper.make_tensor_value_info(
        first.input[0], onnx.TensorProto.FLOAT, [1, "depth", "time"]
    )
    whole.graph.value_info.append(seam)
    halves, inputs = Extractor(whole), [one.name for one in whole.graph.input]
    onnx.save(halves.extract_model(inputs, [seam.name]), target / "encoder.onnx")
    onnx.save(halves.extract_model([seam.name], ["output"]), target / "decoder.onnx")
    shutil.copy(config, target / "voice.json")
