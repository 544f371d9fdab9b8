import shutil

import numpy as np
import pytest
from support.encoder import encoder_folder

from worldchat.corpus.encoder.cache import VectorCache
from worldchat.corpus.encoder.fetching import EncoderUnavailable, fetch_encoder
from worldchat.corpus.encoder.network import Encoder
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
