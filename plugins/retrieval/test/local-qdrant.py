"""Serves the part of Qdrant's REST API that the plugin and LangChain use, on a loopback port that it prints.

Qdrant's own models check each request, and the local mode of its client does the work. This file only routes.
"""

import json
import sys
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from qdrant_client import QdrantClient, models

warnings.simplefilter("ignore")
client = QdrantClient(":memory:")


def answer(method: str, name: str, rest: str, body: dict):
    match method, rest:
        case "GET", "exists":
            return {"exists": client.collection_exists(name)}
        case "GET", "":
            return client.get_collection(name)
        case "PUT", "":
            return client.create_collection(name, models.CreateCollection(**body).vectors)
        case "DELETE", "":
            return client.delete_collection(name)
        case "PUT", "index":
            request = models.CreateFieldIndex(**body)
            return client.create_payload_index(name, request.field_name, request.field_schema)
        case "PUT", "points":
            return client.upsert(name, models.PointsList(**body).points)
        case "POST", "points":
            request = models.PointRequest(**body)
            return client.retrieve(name, request.ids, request.with_payload)
        case "POST", "points/batch":
            return client.batch_update_points(name, models.UpdateOperations(**body).operations)
        case "POST", "points/delete":
            return client.delete(name, models.FilterSelector(**body))
        case "POST", "points/scroll":
            r = models.ScrollRequest(**body)
            points, offset = client.scroll(
                name, r.filter, r.limit, offset=r.offset, with_payload=r.with_payload, with_vectors=r.with_vector
            )
            return {"points": points, "next_page_offset": offset}
        case "POST", "points/query":
            r = models.QueryRequest(**body)
            return client.query_points(
                name, r.query, using=r.using, limit=r.limit, with_payload=r.with_payload, with_vectors=bool(r.with_vector)
            )
    raise ValueError(f"There is no route {method} {rest}")


class Handler(BaseHTTPRequestHandler):
    def route(self) -> None:
        url = urlsplit(self.path)
        name, _, rest = url.path.removeprefix("/collections/").partition("/")
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        try:
            if self.headers.get("api-key") != sys.argv[1]:
                raise PermissionError("Invalid api-key")
            # A server would take the write and answer before it had been applied.
            is_write = (self.command, rest) in {("PUT", "points"), ("POST", "points/delete"), ("POST", "points/batch")}
            if is_write and parse_qs(url.query).get("wait") != ["true"]:
                raise ValueError("This write does not wait")
            status, reply = 200, {"status": "ok", "result": answer(self.command, unquote(name), rest, body)}
        except Exception as error:
            status, reply = 401 if isinstance(error, PermissionError) else 400, {"status": {"error": str(error)}}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply, default=lambda model: model.model_dump(mode="json")).encode())

    do_GET = do_PUT = do_POST = do_DELETE = route

    def log_message(self, *_) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
