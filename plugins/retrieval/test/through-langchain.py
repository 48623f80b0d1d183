"""Uses a collection through LangChain's own store. Each line of stdin is a request, and each of stdout its answer."""

import hashlib
import json
import re
import sys
import warnings

from langchain_core.embeddings import Embeddings
from langchain_qdrant import QdrantVectorStore

warnings.simplefilter("ignore")


class Words(Embeddings):
    """Gives the vectors of wordVector in support.ts."""

    def __init__(self, size: int):
        self.size = size

    def embed_query(self, text: str) -> list[float]:
        vector = [0.0] * self.size
        for word in re.findall(r"[^\W\d_]+", text.lower()):
            vector[int.from_bytes(hashlib.md5(word.encode()).digest()[:2], "little") % self.size] += 1
        return vector

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


def answer(query: str = "", texts: list[str] = [], is_new: bool = False, size: int = 64, **options) -> list:
    options.update(embedding=Words(size), url=sys.argv[1], api_key=sys.argv[2], check_compatibility=False)
    metadatas = [{"source": "https://example.com/page", "title": "Page"} for _ in texts]
    if is_new:
        QdrantVectorStore.from_texts(texts, metadatas=metadatas, **options)
        return []
    store = QdrantVectorStore.from_existing_collection(**options)
    store.add_texts(texts, metadatas)
    return [{"text": found.page_content, **found.metadata} for found in store.as_retriever(k=4).invoke(query)]


for line in sys.stdin:
    print(json.dumps(answer(**json.loads(line))), flush=True)
