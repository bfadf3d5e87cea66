"""One OpenAI-compatible server: its key, its models, and what is done when it fails."""

import hashlib
import json
import os
import random
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from glyphmill.config.servers import ServerSettings
from glyphmill.errors import RetryableError, UsageError
from glyphmill.storage.cache import Cache
from glyphmill.vlm.outage import Outage

if TYPE_CHECKING:
    import openai

Answer = TypeVar("Answer")
Settings = TypeVar("Settings", bound=ServerSettings)

CONNECT_SECONDS = 5  # a live server accepts a connection at once, however long its queue is
LISTING_SECONDS = 15
LONGEST_WAIT_SECONDS = 60
TIMEOUTS_ALLOWED = 2  # each costs minutes, so they get fewer tries than other failures
BUSY_STATUSES = (408, 409, 429)  # the only ones under 500 that are not the request's own fault
# The openai library adds headers from OPENAI_* variables, which are meant for another service.
OWN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length")


class Refused(RetryableError):
    """The server found fault with the request itself, so sending it again now would not help."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class _ServedModel(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_ServedModel]


class Server:
    """Safe to share between threads."""

    def __init__(self, settings: ServerSettings, *, says_address: bool = False) -> None:
        """The address is left out of messages by default, as a build stores them in the dataset."""
        if settings.url is None:
            raise UsageError(f"No {settings.NAME} server is set. Give its address in {settings.NAME}.url.")
        self.settings = settings
        self.name = f"The {settings.NAME} server" + (f" at {settings.url}" if says_address else "")
        self._key_variable = f"GLYPHMILL_{settings.NAME.upper()}_API_KEY"
        self._key = os.environ.get(self._key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{self._key_variable} holds characters that cannot be in a key.")
        self._outage = Outage(pause=4 * settings.backoff_seconds)
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._opening = threading.Lock()
        self._opened: openai.OpenAI | None = None
        self._model = settings.model

    @property
    def model(self) -> str:
        self._model = self._model or self.find_model()
        return self._model

    def find_model(self) -> str:
        """Ask the server for the model that the settings name, or else for its only one."""
        setting, wanted = self.settings.NAME, self.settings.model
        options: Any = {"timeout": min(LISTING_SECONDS, self.settings.timeout_seconds)}
        try:
            listing = self.call(
                lambda client, _: _Listing.model_validate_json(
                    client.get("/models", cast_to=bytes, options=options)
                )
            )
        except Refused as error:
            fix = (
                f"Put its key in {self._key_variable}" if error.status in (401, 403) else "Check the address"
            )
            raise UsageError(f"{error} {fix}.") from None
        except RetryableError as error:
            fix = f"Start it as docs/backends.md shows, or correct {setting}.url."
            raise RetryableError(f"{error} {fix}") from None
        served = [model.id for model in listing.data]
        if wanted in served or (wanted is None and len(served) == 1):
            return wanted or served[0]
        raise UsageError(
            f"{self.name} serves {', '.join(served) or 'no model'}. Name one in {setting}.model."
        )

    def cached_call(
        self,
        cache: Cache,
        request: dict[str, Any],
        send: Callable[["openai.OpenAI", int], bytes],
        parse: Callable[[bytes], Answer],
    ) -> Answer:
        """The answer to `request`, which is kept once `parse` has accepted it."""
        key = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        if (kept := cache.get(key)) is not None:
            try:
                return parse(kept)
            except ValueError:
                pass  # a damaged entry is asked for again

        def send_and_parse(client: "openai.OpenAI", bad_answers: int) -> tuple[bytes, Answer]:
            raw = send(client, bad_answers)
            return raw, parse(raw)

        raw, answer = self.call(send_and_parse)
        cache[key] = raw
        return answer

    def call(self, send: Callable[["openai.OpenAI", int], Answer], attempts: int | None = None) -> Answer:
        """Try `send` until it works. It is told how many answers were bad, and raises ValueError for one."""
        import openai

        client = self._client()
        bad_answers = timeouts = 0
        for attempt in range(1, (attempts := attempts or self.settings.attempts) + 1):
            wait = self.settings.backoff_seconds * 2 ** (attempt - 1)
            try:
                with self._slots, self._outage.admit(self.name):
                    answer = send(client, bad_answers)
                self._outage.end()
                return answer
            except ValueError as error:
                self._outage.end()
                problem, wait, is_up = f"gave an unusable answer ({_explain(error)})", 0, True
                bad_answers += 1
            except openai.APIStatusError as error:
                problem, is_up = f"answered {error.status_code} ({self._quote(error.response.text)})", False
                if error.status_code < 500 and error.status_code not in BUSY_STATUSES:
                    self._outage.end()
                    raise Refused(f"{self.name} {problem}.", error.status_code) from None
                asked = error.response.headers.get("retry-after", "")
                wait = max(wait, int(asked) if asked.isdecimal() else 0)
            except openai.APITimeoutError:
                problem, is_up = "did not answer in time", False
                timeouts += 1
            except openai.APIConnectionError as error:
                problem, is_up = f"could not be reached ({self._quote(str(error.__cause__ or error))})", False
            if attempt == attempts or timeouts == TIMEOUTS_ALLOWED or self._outage.is_on:
                break
            # The spread keeps threads that failed together from coming back together.
            time.sleep(min(wait, LONGEST_WAIT_SECONDS) * random.SystemRandom().uniform(1, 1.5))
        if not is_up:
            self._outage.note_lost_request(problem)
        raise RetryableError(f"{self.name} {problem}.")

    def _client(self) -> "openai.OpenAI":
        import openai

        with self._opening:
            if self._opened is None:
                url = str(self.settings.url).rstrip("/")
                self._opened = openai.OpenAI(
                    base_url=url if urlsplit(url).path else f"{url}/v1",
                    api_key="set with the other headers",
                    max_retries=0,
                    timeout=openai.Timeout(self.settings.timeout_seconds, connect=CONNECT_SECONDS),
                    http_client=openai.DefaultHttpxClient(
                        event_hooks={"request": [self._set_headers]}, follow_redirects=False
                    ),
                )
            return self._opened

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - set(OWN_HEADERS):
            del request.headers[name]
        request.headers["user-agent"] = "glyphmill"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _quote(self, text: str) -> str:
        """A server's own words, which may repeat the key, made fit for a message."""
        return " ".join((text.replace(self._key, "***") if self._key else text).split())[:300]


class Client(Generic[Settings]):
    """Safe to share between threads. Every failure is a RetryableError, and only valid answers are cached."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self.settings = settings
        self._server = Server(settings)
        self._cache = cache

    @property
    def model(self) -> str:
        return self._server.model


def _explain(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
