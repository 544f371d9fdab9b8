"""Settings of the models of detection and forensics."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from worldchat.config.fields import Duration, Name, Section, Tokeniser

Smoothing = Annotated[float, Field(gt=0.5, lt=1)]


class Text(Section):
    tokeniser: Tokeniser = "words"
    """How text becomes words: `words`, `ascii`, `chat`, or `module:function` from a text to its list of tokens.
    `best` uses `chat` unless its entry under `models` names another."""
    smoothing: Smoothing = 0.9
    """The weight L of equation 3. At 0.5 and under, the ranking would turn over."""
    encoder: str | None = Field(None, min_length=1)
    """A sentence encoder in ONNX form: a folder, or `owner/model` or `owner/model@revision` on the Hugging
    Face Hub. If it is null, `sounds_like` uses Xenova/all-MiniLM-L6-v2, and nothing else uses any."""


class Best(Section):
    past_only: bool = False
    """Read no message later than the window that is scored, as on a live server."""
    lead_time: Duration = "0s"
    """Stop reading so long before the window's end, to tell what is about to happen. Implies `past_only`."""


class Model(Section):
    name: Name
    """What tables and figures call it."""
    kind: str
    """`paper`, `volume`, `best`, `no_text`, `regression`, `described`, or `module:function` for an estimator of
    your own. By default its name."""
    tokeniser: Tokeniser | None = None
    """Overrides `text.tokeniser`."""
    smoothing: Smoothing | None = None
    """Overrides `text.smoothing`."""
    participants_only: bool | None = None
    """`paper`: learn an activity's language from its participants' messages, not from bystanders'."""
    bell: float | None = Field(None, gt=0)
    """`paper`: weight training messages by a Gaussian of their distance in time and space to the nearest
    event. The value is its standard deviation in windows, such as 0.25."""
    by_role: bool | None = None
    """`paper`: weight each message's score by its speaker's detected role, with weights learnt in training."""
    past_only: bool | None = None
    """`best`, `no_text`: overrides `best.past_only`. False also sets `best.lead_time` aside."""
    lead_time: Duration | None = None
    """`best`, `no_text`: overrides `best.lead_time`."""

    @model_validator(mode="before")
    @classmethod
    def _kind_from_name(cls, value: Any) -> Any:
        if not isinstance(entry := {"kind": value} if isinstance(value, str) else value, dict):
            return value
        kind = entry.get("kind", entry.get("name"))
        return {"name": kind.rpartition(":")[2] if isinstance(kind, str) else kind, "kind": kind, **entry}


DEFAULT_MODELS = [Model(name=kind, kind=kind) for kind in ("paper", "volume", "best")]
