"""Semantic search with a small embedding model. It needs the `meaning` extra."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from swarmfish_tui.config.paths import get_cache_directory
from swarmfish_tui.domain.errors import InputError

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS_FILE = "onnx/model_quantized.onnx"
_MODEL_FILES = (_WEIGHTS_FILE, "tokenizer.json", "tokenizer_config.json")
_DIMENSIONS = 384
_BATCH_SIZE = 32
_MIN_SIMILARITY = 0.25
# The standard constant of reciprocal rank fusion, which limits the weight of each top result.
_RANK_FUSION_K = 60


class Embedder:
    """The embedding model, with a cache of its results."""

    def __init__(self) -> None:
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError:
            raise InputError(
                'search_by_meaning needs the extra: pip install ".[meaning]"'
            ) from None
        directory = str(_download_model())
        TextEmbedding.add_custom_model(
            model=EMBEDDING_MODEL,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=EMBEDDING_MODEL),
            dim=_DIMENSIONS,
            model_file=_WEIGHTS_FILE,
        )
        self._model = TextEmbedding(
            EMBEDDING_MODEL, cache_dir=directory, specific_model_path=directory
        )
        self._vectors: dict[str, Any] = {}

    def embed_texts(self, texts: Sequence[str]) -> list[Any]:
        """Return a unit vector for each text."""
        # Sorting by length minimizes the padding in each batch.
        new_texts = sorted(set(texts) - self._vectors.keys(), key=len)
        vectors = self._model.embed(new_texts, batch_size=_BATCH_SIZE)
        self._vectors.update(zip(new_texts, vectors, strict=True))
        return [self._vectors[text] for text in texts]


def fuse_with_semantic_ranking(
    texts: Sequence[str], query: str, keyword_ranking: Sequence[int], limit: int
) -> list[tuple[int, float]]:
    """Combine `keyword_ranking` with a ranking by embeddings. Return (index, score), best first."""
    if not texts:
        return []
    query_vector, *text_vectors = _get_embedder().embed_texts([query, *texts])
    similarities = [float(vector @ query_vector) for vector in text_vectors]
    nearest = sorted(range(len(texts)), key=lambda index: -similarities[index])[:limit]
    semantic_ranking = [index for index in nearest if similarities[index] >= _MIN_SIMILARITY]
    scores: dict[int, float] = defaultdict(float)
    for ranking in (keyword_ranking, semantic_ranking):
        for rank, index in enumerate(ranking):
            scores[index] += _RANK_FUSION_K / (_RANK_FUSION_K + rank)
    return sorted(scores.items(), key=lambda item: -item[1])[:limit]


@cache
def _get_embedder() -> Embedder:
    return Embedder()


def _download_model() -> Path:
    """Download any missing files, and return their directory.

    fastembed's own download would log and draw progress bars over the terminal app.
    """
    from huggingface_hub import hf_hub_download  # Slow to import.

    directory = get_cache_directory() / "models" / EMBEDDING_MODEL.replace("/", "--")
    for name in _MODEL_FILES:
        if not (directory / name).exists():
            try:
                hf_hub_download(EMBEDDING_MODEL, name, local_dir=directory)
            except Exception as error:  # It raises its own, its transport's and the OS's.
                raise InputError(
                    f"Could not download {EMBEDDING_MODEL} for search_by_meaning: {error}"
                ) from error
    return directory
