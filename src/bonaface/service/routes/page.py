"""The camera page and the capture script."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

router = APIRouter(include_in_schema=False)

FOLDER = Path(__file__).parent.parent / "page"
# Stated here because Windows can have a type for .js that browsers refuse to run.
FILES = {
    "index.html": "text/html",
    "page.css": "text/css",
    "page.js": "text/javascript",
    "review.js": "text/javascript",
    "source.js": "text/javascript",
    "view.js": "text/javascript",
    "capture.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@router.get("/")
@router.get("/{file}")
async def page(file: str = "index.html") -> FileResponse:
    if file not in FILES:
        raise HTTPException(404)
    return FileResponse(FOLDER / file, media_type=FILES[file], headers=HEADERS)
