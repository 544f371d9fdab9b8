import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from support.encoder import encoder_folder

from worldchat.corpus.encoder import Encoder, EncoderUnavailable, VectorCache, fetch_encoder
from worldchat.errors import WorldchatError

LINES = ["he is shooting at me", "somebody fires a gun", "selling wheat, two coins", "", "ä" * 5000]


def test_like_meanings_lie_close_and_a_vector_depends_on_its_text_alone(tmp_path):
    encoder = Encoder(encoder_folder())
    vectors = encoder.encode(LINES)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)
    assert vectors[0] @ vectors[1] > 0.4 > 0.2 > vectors[0] @ vectors[2]
    assert np.array_equal(encoder.encode(LINES[1:2])[0], vectors[1])
    cached = Encoder(encoder_folder(), tmp_path, threads=2)
    cached.encode(LINES[2:])
    assert np.array_equal(cached.encode(LINES[::-1] * 2), np.tile(vectors[::-1], (2, 1)))
    assert encoder.encode([]).shape == (0, 384)


def test_the_cache_computes_each_key_once_across_jobs(tmp_path):
    rng, computed = np.random.default_rng(0), []
    jobs = [VectorCache(tmp_path), VectorCache(tmp_path)]
    for turn in range(12):
        keys = np.unique(rng.integers(-40, 40, 15))

        def compute(wanted, keys=keys):
            computed.extend(keys[wanted])
            return np.stack([keys[wanted], 2 * keys[wanted]], axis=1).astype(np.float16)

        assert jobs[turn % 2].get(keys, compute).tolist() == [[key, 2 * key] for key in keys]
    assert len(computed) == len(set(computed))


def test_a_folder_brought_by_hand_is_the_same_encoder(tmp_path):
    (tmp_path / "mine/onnx").mkdir(parents=True)
    shutil.copy(encoder_folder() / "tokenizer.json", tmp_path / "mine")
    shutil.copy(encoder_folder() / "model.onnx", tmp_path / "mine/onnx/model_quantized.onnx")
    fetch_encoder(str(tmp_path / "mine"), tmp_path / "ours")
    assert Encoder(tmp_path / "ours").checksum == Encoder(encoder_folder()).checksum

    (tmp_path / "mine/onnx/model_quantized.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    fetch_encoder(str(tmp_path / "mine"), tmp_path / "broken")
    with pytest.raises(WorldchatError, match=r"text\.encoder.*ONNX file"):
        Encoder(tmp_path / "broken").encode(["hello"])


def test_a_wrong_folder_names_the_setting(tmp_path):
    with pytest.raises(WorldchatError, match=r"text\.encoder.*neither a folder"):
        fetch_encoder(str(tmp_path / "absent"), tmp_path / "ours")
    with pytest.raises(WorldchatError, match=r"should hold tokenizer\.json"):
        fetch_encoder(str(tmp_path), tmp_path / "ours")


def test_offline_the_error_says_how_to_bring_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(EncoderUnavailable, match=r"hf download Xenova/all-MiniLM-L6-v2 .*--revision 751bff"):
        fetch_encoder(None, tmp_path / "ours")


TOKENS = np.array([[1.0, 0], [0, 5], [2, 1]])


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A model's folder, whose network gives TOKENS for any text."""
    (folder := tmp_path / "mine").mkdir()
    shutil.copy(encoder_folder() / "tokenizer.json", folder)
    (folder / "model.onnx").write_text("network")
    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(name="input_ids")],
        get_outputs=lambda: [SimpleNamespace(name="last_hidden_state")],
        run=lambda *_: [TOKENS[None]],
    )
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_: session)
    return folder


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def vector_from(name, folder):
    fetch_encoder(str(name), folder)
    return Encoder(folder).encode(["hello"])[0]


@pytest.mark.parametrize(
    ("config", "direction"),
    [
        ({}, [1, 2]),
        ({"pooling_mode": "cls"}, [1, 0]),
        ({"pooling_mode": "max"}, [2, 5]),
        ({"pooling_mode": "lasttoken"}, [2, 1]),
        ({"pooling_mode": "weightedmean"}, [7, 13]),
        ({"pooling_mode": ["cls", "mean"]}, [1, 0, 1, 2]),
        ({"pooling_mode": ["cls", "mean_sqrt_len_tokens"]}, [1, 0, 3**0.5, 2 * 3**0.5]),
        ({"pooling_mode": ["max", "weightedmean"]}, [2, 5, 7 / 6, 13 / 6]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0]),
        ({"pooling_mode_cls_token": False, "pooling_mode_lasttoken": True}, [2, 1]),
        ({"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}, [1, 0, 2, 5]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(model, tmp_path, config, direction):
    write_json(model / "1_Pooling/config.json", config)
    expected = np.divide(direction, np.linalg.norm(direction))
    assert vector_from(model, tmp_path / "ours") == pytest.approx(expected, abs=1e-3)


def test_what_cannot_be_computed_is_refused(model, tmp_path):
    modules = [{"type": "sentence_transformers.models.Pooling", "path": "2_Pooling"}]
    write_json(model / "modules.json", modules)
    write_json(model / "2_Pooling/config.json", {"pooling_mode": "attention"})
    with pytest.raises(WorldchatError, match=r"text\.encoder.*pools by attention"):
        vector_from(model, tmp_path / "ours")
    write_json(model / "2_Pooling/config.json", {"pooling_mode": "cls"})
    write_json(model / "modules.json", [*modules, {"type": "models.Dense", "path": "3_Dense"}])
    with pytest.raises(WorldchatError, match="lacks the model's Dense layer"):
        vector_from(model, tmp_path / "ours")


def test_a_cached_model_works_offline(model, tmp_path, monkeypatch):
    write_json(model / "1_Pooling/config.json", {"pooling_mode": "cls"})
    cached = tmp_path / "hub/models--someone--encoder"
    shutil.copytree(model, cached / "snapshots" / ("a" * 40))
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    assert vector_from("someone/encoder", tmp_path / "ours").tolist() == [1, 0]


@pytest.mark.parametrize(
    ("status", "code"), [(401, "RepoNotFound"), (404, "RevisionNotFound"), (404, ""), (501, "")]
)
def test_a_mistyped_name_is_no_outage(tmp_path, monkeypatch, status, code):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        with pytest.raises(WorldchatError) as raised:
            fetch_encoder("someone/encodr", tmp_path / "ours")
        hub.shutdown()
    assert isinstance(raised.value, EncoderUnavailable) == (status == 501)
    assert ("Check its spelling" in str(raised.value)) == (status != 501)
