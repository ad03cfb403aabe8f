"""An empty FastAPI route under the service's own uvicorn settings. The argument is the port."""

import sys

from fastapi import FastAPI

from nextbasket.api import server
from nextbasket.api.access import Access

app = FastAPI()


@app.get("/")
async def empty() -> dict[str, str]:
    return {"status": "ok"}


if __name__ == "__main__":
    server.run(lambda: app, server.bind("127.0.0.1", int(sys.argv[1]), Access((), ())), 1, lambda: None)
