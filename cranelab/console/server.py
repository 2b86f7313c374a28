"""The page's server: on loopback, on a thread of its own, and deaf to every other page."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from cranelab.console.actions import Actions
from cranelab.console.past_runs import past_runs
from cranelab.console.state import state
from cranelab.core.errors import InputError, MachineError
from cranelab.runtime.monitor import Monitor

_HOST = "127.0.0.1"
_PAGE = Path(__file__).parent / "page"
_MAX_BYTES = 64 * 1024
_OWN_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
# A report may have come from anyone. Sandboxed, it has no origin, and so cannot act as the page.
_REPORTS_POLICY = "sandbox allow-scripts allow-downloads; frame-ancestors 'none'"

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@contextmanager
def serving(monitor: Monitor, actions: Actions, runs: Path, port: int = 0) -> Iterator[str]:
    """Gives the page's address, which holds its token. Port 0 is any free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(f"--port {port}: {error.strerror}") from None
    site = _Site(monitor, actions, runs, listener.getsockname()[1])
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(site.application(), access_log=None, shutdown_timeout=0.5)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    thread = threading.Thread(target=loop.run_forever, name="console", daemon=True)
    thread.start()
    try:
        yield f"http://{_HOST}:{site.port}/{site.token}/"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result(10)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class _Site:
    def __init__(self, monitor: Monitor, actions: Actions, runs: Path, port: int) -> None:
        self._monitor, self._actions, self._runs, self.port = monitor, actions, runs, port
        # Reports have a token of their own, since a script in one can read its address.
        self.token, self._reports_token = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._check_access], client_max_size=_MAX_BYTES)
        app.router.add_get(f"/{self._reports_token}/{{path:.+}}", self._report)
        app.router.add_get(f"/{self.token}/", self._page)
        app.router.add_get(f"/{self.token}/state", self._state)
        app.router.add_get(f"/{self.token}/runs", self._past_runs)
        app.router.add_post(f"/{self.token}/act", self._act)
        app.router.add_static(f"/{self.token}/page", _PAGE)
        return app

    @web.middleware
    async def _check_access(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """The host defeats a name that was rebound to loopback, and the origin another page."""
        host, given = (
            request.headers.get("Host"),
            request.path.split("/")[1].encode(errors="ignore"),
        )
        is_own = secrets.compare_digest(given, self.token.encode())
        is_report = secrets.compare_digest(given, self._reports_token.encode())
        origins = [f"http://{host}", *[None] * (request.method == "GET")]
        if (
            host not in (f"{_HOST}:{self.port}", f"localhost:{self.port}")
            or request.headers.get("Origin") not in origins
            or not (is_own or is_report)
        ):
            raise web.HTTPForbidden(text="Open the whole address that `cranelab console` printed.")
        response = await handler(request)
        response.headers.update(
            {
                "Content-Security-Policy": _OWN_POLICY if is_own else _REPORTS_POLICY,
                "Referrer-Policy": "same-origin" if is_own else "no-referrer",
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    async def _page(self, request: web.Request) -> web.StreamResponse:
        """STOP must show on a rig even if no state ever arrives."""
        html = (_PAGE / "index.html").read_text("utf-8")
        if self._actions.playground is None:
            html = html.replace('<body class="simulation">', '<body class="rig">')
        return web.Response(text=html, content_type="text/html")

    async def _state(self, request: web.Request) -> web.StreamResponse:
        """The browser asks again once it has drawn, so a slow one only sees less."""
        try:
            had = {key: float(value) for key, value in request.query.items()}
        except ValueError:
            raise web.HTTPBadRequest from None
        return web.Response(
            body=state(self._monitor, self._actions, had), content_type="application/json"
        )

    async def _act(self, request: web.Request) -> web.StreamResponse:
        try:
            return web.json_response({"said": await self._actions.do(await request.read())})
        except (InputError, MachineError) as error:
            return web.json_response({"error": str(error)}, status=422)

    async def _past_runs(self, request: web.Request) -> web.StreamResponse:
        found = await asyncio.to_thread(past_runs, self._runs)
        return web.json_response({"base": f"/{self._reports_token}/", "runs": found})

    async def _report(self, request: web.Request) -> web.StreamResponse:
        try:
            path = (self._runs / request.match_info["path"]).resolve(strict=True)
        except (OSError, ValueError, RuntimeError):
            raise web.HTTPNotFound from None
        if not (path.is_relative_to(self._runs.resolve()) and path.is_file()):
            raise web.HTTPNotFound
        return web.FileResponse(path)
