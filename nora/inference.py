"""Opening an ONNX model the way an always-on appliance needs it."""

from pathlib import Path
from typing import Any

import onnxruntime


def open_session(path: Path, threads: int = 1) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_cpu_mem_arena = False  # The arena never gives back its largest request.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or it spins while idle.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
