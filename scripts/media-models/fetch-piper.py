"""Downloads the Piper voice en_US-ljspeech-medium.

    fetch-piper.py FOLDER
"""

import shutil
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium"


def main(target: str) -> None:
    Path(target).mkdir()
    with tempfile.TemporaryDirectory() as download:
        for ending in (".onnx", ".onnx.json"):
            file = hf_hub_download("rhasspy/piper-voices", VOICE + ending, local_dir=download)
            shutil.move(file, Path(target, "voice" + ending))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
