"""Serves Whisper and a Piper voice on loopback, behind OpenAI's endpoints. For tests.

    serve-speech.py FOLDER PORT

FOLDER holds whisper-tiny/ and piper-ljspeech/. Each model runs on one thread. Formats other than WAV need ffmpeg.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import wave
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import ctranslate2
import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

RATE, WINDOW, HOP, SECONDS = 16_000, 400, 160, 30
# In Whisper's tokens, a byte that prints stands for itself, and the others have the letters from U+0100 on.
PRINTED = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = {chr(b): b for b in PRINTED} | {chr(256 + at): b for at, b in enumerate(sorted({*range(256)} - {*PRINTED}))}
# For each response_format: its media type, and how ffmpeg makes it.
FORMATS = {
    "mp3": ("audio/mpeg", "-f mp3"),
    "opus": ("audio/ogg", "-c:a libopus -f ogg"),
    "aac": ("audio/aac", "-f adts"),
    "flac": ("audio/flac", "-f flac"),
    "pcm": ("audio/pcm", "-ar 24000 -f s16le"),
    "wav": ("audio/wav", None),
}


class BadRequest(Exception):
    pass


def ffmpeg(data: bytes, options: str) -> bytes:
    # From a file, because an MP4 cannot be read from a pipe.
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        command = ["ffmpeg", "-nostdin", "-v", "error", "-i", file.name, *options.split(), "-"]
        done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise BadRequest("The audio file could not be decoded or its format is not supported.")
    return done.stdout


def samples_of(data: bytes) -> np.ndarray:
    try:
        with wave.open(io.BytesIO(data)) as file:
            is_ready = file.getparams()[:3] == (1, 2, RATE)
            raw = file.readframes(file.getnframes()) if is_ready else None
    except (wave.Error, EOFError):
        raw = None
    return np.frombuffer(raw or ffmpeg(data, f"-ac 1 -ar {RATE} -f s16le"), np.int16) / np.float32(32768)


class Whisper:
    def __init__(self, folder: Path) -> None:
        self.model = ctranslate2.models.Whisper(str(folder), intra_threads=1)
        self.filters = np.array(json.loads((folder / "preprocessor_config.json").read_text())["mel_filters"])

    def features(self, samples: np.ndarray) -> ctranslate2.StorageView:
        padded = np.pad(np.pad(samples, (0, RATE * SECONDS - len(samples))), WINDOW // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:-1]
        power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
        levels = np.log10(np.maximum(self.filters @ power.T, 1e-10))
        scaled = (np.maximum(levels, levels.max() - 8) + 4) / 4
        return ctranslate2.StorageView.from_array(np.ascontiguousarray(scaled[None], np.float32))

    def transcribe(self, samples: np.ndarray, language: str) -> str:
        prompt = ["<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>", "<|notimestamps|>"]
        text = b""
        for start in range(0, len(samples), RATE * SECONDS):
            features = self.features(samples[start : start + RATE * SECONDS])
            [result] = self.model.generate(features, [prompt], beam_size=1)
            text += bytes(BYTES[letter] for letter in "".join(result.sequences[0]))
        return text.decode(errors="replace").strip()


class Piper:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(folder / "voice.onnx", options, ["CPUExecutionProvider"])
        config = PiperConfig.from_dict(json.loads((folder / "voice.onnx.json").read_text(encoding="utf-8")))
        self.voice = PiperVoice(session=session, config=config)
        self.lock = threading.Lock()

    def speak(self, text: str, speed: float) -> bytes:
        # Without noise, the same text always sounds the same, so a test that passes once passes again.
        settings = SynthesisConfig(length_scale=1 / speed, noise_scale=0.0, noise_w_scale=0.0)
        sound = io.BytesIO()
        with self.lock, wave.open(sound, "wb") as file:
            file.setparams((1, 2, self.voice.config.sample_rate, 0, "NONE", ""))
            for chunk in self.voice.synthesize(text, settings):
                file.writeframes(chunk.audio_int16_bytes)
        return sound.getvalue()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    whisper: Whisper
    piper: Piper

    def do_GET(self) -> None:
        if self.path not in ("/health", "/v1/models"):
            return self.refuse(404, f"There is nothing at {self.path}.")
        models = [{"id": name, "object": "model"} for name in ("whisper-tiny", "piper-ljspeech")]
        self.send_json({"object": "list", "data": models})

    def do_POST(self) -> None:
        body = self.read_body()
        route = {"/v1/audio/transcriptions": self.transcribe, "/v1/audio/speech": self.speak}.get(self.path)
        if not route:
            return self.refuse(404, f"There is nothing at {self.path}.")
        try:
            route(body)
        except (BadRequest, ValueError) as error:
            self.refuse(400, str(error))

    def transcribe(self, body: bytes) -> None:
        form = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        fields = {p.get_param("name", header="Content-Disposition"): p.get_payload(decode=True) for p in form.iter_parts()}
        if not fields.get("file") or not fields.get("model"):
            raise BadRequest("A transcription needs a file and a model.")
        samples, language = samples_of(fields["file"]), fields.get("language", b"en").decode()
        text, seconds = self.whisper.transcribe(samples, language), len(samples) / RATE
        reply = {"text": text, "usage": {"type": "duration", "seconds": int(np.ceil(seconds))}}
        match fields.get("response_format", b"json"):
            case b"json":
                self.send_json(reply)
            case b"verbose_json":
                self.send_json(reply | {"task": "transcribe", "language": language, "duration": seconds})
            case b"text":
                self.send(200, "text/plain; charset=utf-8", text.encode())
            case _:
                raise BadRequest("response_format must be json, verbose_json or text.")

    def speak(self, body: bytes) -> None:
        request = json.loads(body)
        kind = request.get("response_format", "mp3")
        if not request.get("input") or not request.get("model") or kind not in FORMATS:
            raise BadRequest(f"Speech needs an input and a model, and response_format is one of {', '.join(FORMATS)}.")
        media_type, options = FORMATS[kind]
        sound = self.piper.speak(request["input"], request.get("speed", 1))
        self.send(200, media_type, ffmpeg(sound, options) if options else sound)

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def refuse(self, status: int, message: str) -> None:
        self.send_json({"error": {"message": message, "type": "invalid_request_error"}}, status)

    def send_json(self, value: dict, status: int = 200) -> None:
        self.send(status, "application/json", json.dumps(value).encode())

    def send(self, status: int, media_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Handler.whisper = Whisper(Path(sys.argv[1], "whisper-tiny"))
    Handler.piper = Piper(Path(sys.argv[1], "piper-ljspeech"))
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
