export const RETRIEVAL = `"""Searches what "graph ingest" has indexed."""

import json
import os
import sqlite3
from array import array
from collections.abc import Callable
from contextlib import closing
from heapq import nlargest
from math import hypot
from pathlib import Path
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever

INDEX_VERSION = 2
# The point in which Qdrant keeps the index's version and model.
INFO_ID = "b5c5aad4-c15f-8180-8a51-3736bffc1800"


class IndexRetriever(BaseRetriever):
    """A document's metadata has its source, heading and score."""

    collection: str
    model: str
    embeddings: Callable[[], Embeddings]
    top_k: int

    def _vector(self, query: str, info: dict | None) -> list[float]:
        if info and info["version"] > INDEX_VERSION:
            raise ValueError(f"The index {self.collection!r} is from a newer version. Compile the graph again.")
        stored = (info["embedding"] or {}).get("model") if info else self.model
        if stored != self.model:
            problem = f"The index {self.collection!r} was made with {stored}, and is now used with {self.model}."
            raise ValueError(f'{problem} Run "graph ingest" with --rebuild.')
        return self.embeddings().embed_query(query)

    def _missing(self) -> LookupError:
        return LookupError(f'There is no index {self.collection!r}. Run "graph ingest" first.')


def _document(passage: dict, score: float) -> Document:
    if "page_content" in passage:
        return Document(passage["page_content"], metadata={**(passage.get("metadata") or {}), "score": score})
    metadata = {"source": passage["source"], "heading": passage["heading"], "score": score}
    return Document(passage["text"], metadata=metadata)


class QdrantRetriever(IndexRetriever):
    """Also reads a collection that LangChain made. QDRANT_URL, if it is set, takes the place of url."""

    url: str
    key_variable: str | None = None

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        from qdrant_client import QdrantClient

        url = os.environ.get("QDRANT_URL") or self.url
        key = os.environ.get(self.key_variable) if self.key_variable else None
        with closing(QdrantClient(url=url, port=None, api_key=key, check_compatibility=False)) as client:
            if not client.collection_exists(self.collection):
                raise self._missing()
            vectors = client.get_collection(self.collection).config.params.vectors
            name = (next(iter(vectors)) or None) if isinstance(vectors, dict) and len(vectors) == 1 else None
            infos = client.retrieve(self.collection, [INFO_ID])
            vector = self._vector(query, infos[0].payload["info"] if infos else None)
            found = client.query_points(self.collection, vector, using=name, limit=self.top_k)
        return [_document(point.payload, point.score) for point in found.points]


class SqliteRetriever(IndexRetriever):
    """Reads the index in .graph/index of the working folder, and ranks by meaning alone."""

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        path = Path(".graph", "index", f"{self.collection}.db")
        if not path.exists():
            raise self._missing()
        with closing(sqlite3.connect(path)) as index:
            index.row_factory = sqlite3.Row
            vector = self._vector(query, json.loads(index.execute("SELECT json FROM info").fetchone()[0]))
            length = hypot(*vector) or 1

            def score(row: sqlite3.Row) -> float:
                return sum(a * b for a, b in zip(vector, array("f", row["vector"]), strict=True)) / length

            rows = index.execute("SELECT source, heading, text, vector FROM passages JOIN vectors USING (id)")
            return [_document(dict(row), score(row)) for row in nlargest(self.top_k, rows, key=score)]
`;
