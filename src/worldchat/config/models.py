"""Settings of the models of detection and forensics."""

import itertools
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Discriminator, Field, PositiveFloat, Tag, model_validator

from worldchat.config.fields import Duration, Name, Section, Tokeniser
from worldchat.wording import as_typed


def _distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("should list one value or more, and none twice")
    return values


Value = TypeVar("Value")
Swept = Annotated[
    Annotated[Value | None, Tag("<one>")] | Annotated[list[Value], AfterValidator(_distinct), Tag("<list>")],
    Discriminator(lambda value: "<list>" if isinstance(value, list) else "<one>"),
]
Smoothing = Annotated[float, Field(gt=0.5, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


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
    tokeniser: Swept[Tokeniser] = None
    """Overrides `text.tokeniser`."""
    smoothing: Swept[Smoothing] = None
    """Overrides `text.smoothing`."""
    participants_only: Swept[bool] = None
    """`paper`: learn an activity's language from its participants' messages, not from bystanders'."""
    bell: Swept[PositiveFloat] = None
    """`paper`: weight training messages by a Gaussian of their distance in time and space to the nearest
    event. The value is its standard deviation in windows, such as 0.25."""
    by_role: Swept[bool] = None
    """`paper`: weight each message's score by its speaker's detected role, with weights learnt in training."""
    past_only: Swept[bool] = None
    """`best`, `no_text`: overrides `best.past_only`. False also sets `best.lead_time` aside."""
    lead_time: Swept[Duration] = None
    """`best`, `no_text`: overrides `best.lead_time`."""
    seed: Swept[Seed] = None
    """`best`, `no_text`, `regression` and your own: overrides `seed` in training."""

    @property
    def variants(self) -> dict[str, dict[str, Any]]:
        """The swept values of each variant, under a name such as L-smoothing=0.6. Without a list there is one."""
        swept = [[(key, value) for value in values] for key, values in self if isinstance(values, list)]
        return {
            self.name + "".join(f"-{key}={as_typed(value)}" for key, value in pairs): dict(pairs)
            for pairs in itertools.product(*swept)
        }

    @model_validator(mode="before")
    @classmethod
    def _kind_from_name(cls, value: Any) -> Any:
        if not isinstance(entry := {"kind": value} if isinstance(value, str) else value, dict):
            return value
        kind = entry.get("kind", entry.get("name"))
        return {"name": kind.rpartition(":")[2] if isinstance(kind, str) else kind, "kind": kind, **entry}


DEFAULT_MODELS = [Model(name=kind, kind=kind) for kind in ("paper", "volume", "best")]
