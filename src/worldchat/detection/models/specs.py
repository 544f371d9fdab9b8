"""From the settings to each model's spec: its name, its kind, and every setting that it reads."""

from typing import TYPE_CHECKING, Any

from worldchat.detection.models import KINDS, kind_named
from worldchat.errors import WorldchatError
from worldchat.own_code import is_own
from worldchat.times import MICROSECONDS

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

Spec = dict[str, Any]


def specs_of(settings: "Settings") -> list[Spec]:
    shared = {**dict(settings.text), **dict(settings.best), "seed": settings.seed}
    shared["sounds_like"] = settings.descriptions
    specs = []
    for number, model in enumerate(settings.models):
        if model.kind not in KINDS and not is_own(model.kind):
            raise WorldchatError(
                f"Setting `models[{number}]`: its kind should be one of {', '.join(KINDS)}, "
                f"or module:function (it is {model.kind!r})."
            )
        own, read = model.model_dump(exclude_none=True), kind_named(model.kind).settings
        if unread := sorted(set(own) - {"name", "kind", *read}):
            raise WorldchatError(
                f"Setting `models[{number}].{unread[0]}`: the kind {model.kind} accepts "
                f"{', '.join(['name', 'kind', *(key for key in read if key in type(model).model_fields)])}."
            )
        spec = {key: shared.get(key) for key in read}
        if tokeniser := kind_named(model.kind).tokeniser:
            spec["tokeniser"] = tokeniser
        if model.past_only is False:
            spec["lead_time"] = "0s"
        specs.append(spec | own)
    return specs


def tokenisers_of(specs: list[Spec]) -> list[str]:
    return sorted({spec["tokeniser"] for spec in specs if "tokeniser" in spec})


def needs_encoder(spec: Spec) -> bool:
    return bool(spec.get("encoder") or spec.get("sounds_like"))


def batch_of(spec: Spec) -> str:
    """The job that trains and scores it. Starting a job costs more than a quick model's work."""
    return "quick" if kind_named(spec["kind"]).quick and not spec.get("by_role") else f"only-{spec['name']}"


def reach_of(specs: list[Spec], span: float) -> int:
    """The microseconds before and after a window that these models read."""
    return round(max(kind_named(spec["kind"]).reach(span, spec) for spec in specs) * MICROSECONDS)


def by_preference(specs: list[Spec]) -> list[Spec]:
    """The models that read words: `best` first, `described` last, and otherwise as listed."""
    places = {"best": -1, "described": 1}
    return sorted(
        (spec for spec in specs if "tokeniser" in spec), key=lambda spec: places.get(spec["kind"], 0)
    )
