"""A widget that goes through a round, and answers every request that the browser sends."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

from glyphmill.errors import GlyphmillError, UsageError
from glyphmill.review.item_queue import ItemQueue
from glyphmill.storage.secrets import describe
from glyphmill.subsets.base import Json

try:
    import anywidget
    import traitlets
except ImportError:
    raise UsageError("The widgets need the notebooks extra: pip install '.[notebooks]' in a clone.") from None

MOVES = ("back", "skip", "draw", "sign_in")  # the requests that save nothing


def static(*names: str) -> str:
    return "\n".join((files("glyphmill.review") / "static" / name).read_text("utf-8") for name in names)


def script(name: str) -> str:
    """anywidget takes one module, so the shared parts go before the widget's own."""
    return static("viewer.js", "panel.js", name)


class Panel(anywidget.AnyWidget):
    _css = static("panel.css")
    scene = traitlets.Dict().tag(sync=True)
    """The pictures of this turn, or a `message`."""
    state = traitlets.Dict().tag(sync=True)
    """All else, sent again with every answer."""
    shown: Any
    """The round's item that `scene` is of, if there is one."""
    when_empty: str
    when_done: str

    def __init__(self, actions: Mapping[str, Callable[..., str | None]]) -> None:
        """An action that succeeds begins a new turn. It may return what it saved, in words."""
        moves = {"back": lambda: self.current_round().back(), "skip": lambda: self.current_round().skip()}
        self._actions = {**moves, **actions}
        self._turn = self._answers = 0
        super().__init__(scene=self._next_scene(), state=self._state_with({}))
        self.on_msg(lambda _widget, request, _buffers: self.answer(**request))

    def current_round(self) -> ItemQueue:
        raise NotImplementedError

    def current_state(self) -> Json:
        raise NotImplementedError

    def answer(self, action: str, turn: int, details: Json) -> None:
        """Do what the browser asked, if it was showing the present turn."""
        with self.hold_sync():
            try:
                if turn != self._turn:
                    raise UsageError("The picture had already changed.")
                notice = {"kind": "saved", "text": self._actions[action](**details) or ""}
            except Exception as error:  # Jupyter would put it in a log that no one has open
                cause = _cause(error)
                notice = {"kind": "failed", "text": cause if action in MOVES else f"Not saved. {cause}"}
            else:
                self.send(notice)  # at once, as the next scene may be slow to come
                self._turn += 1
                self.scene = self._next_scene()
            self._answers += 1
            self.state = self._state_with(notice)

    def _next_scene(self) -> Json:
        round_, self.shown = self.current_round(), None
        if not round_.size:
            return {"message": self.when_empty}
        if round_.is_over:
            skipped = round_.count_skipped()
            rest = f"Skip returns to the {skipped:,} that you left open." if skipped else self.when_done
            return {"message": f"That was the last one. {rest}"}
        try:
            self.shown = round_.current()
        except Exception as error:  # one damaged file must not end the round
            fix = "Skip it, or if the files were made again meanwhile, run the cell again."
            return {"message": f"This one cannot be read. {fix}\n\n{_cause(error)}"}
        return self.shown.scene

    def _state_with(self, notice: Json) -> Json:
        round_ = self.current_round()
        place = {"position": round_.position, "size": round_.size, "turn": self._turn}
        return self.current_state() | place | {"answer": self._answers, "notice": notice}


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, GlyphmillError) else describe(error)
