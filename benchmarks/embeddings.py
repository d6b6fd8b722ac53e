"""Real sentence embeddings: all-MiniLM-L6-v2 on the titles of citations, and on phrases."""

import numpy as np
from platformdirs import user_cache_path

from benchmarks import texts

MODEL = "Xenova/all-MiniLM-L6-v2"


def load(count: int = 30_000) -> np.ndarray:
    """Beyond the 64,000 titles come phrases of a dictionary. They are kept for next time."""
    path = user_cache_path("howfar-benchmarks", ensure_exists=True) / "embeddings.npy"
    known = np.load(path, "r") if path.exists() else np.empty((0, 384), np.float32)
    if len(known) < count:
        wanted = [*texts.citations(), *texts.phrases()][len(known) : count]
        known = np.concatenate([known, _embedded(wanted)])
        np.save(path, known)
    return np.array(known[:count])


def _embedded(titles: list[str]) -> np.ndarray:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    tokens = [list(each.ids)[: sum(each.attention_mask)] for each in map(tokenizer.encode, titles)]
    lengths, vectors = np.array(list(map(len, tokens))), np.empty((len(titles), 384), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 64 + 1):
            ids = np.array([tokens[n] for n in batch])
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
