"""The kinds of model, and each model's spec: its name, its kind, and every setting that it reads."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from worldchat.errors import WorldchatError
from worldchat.own_code import is_own
from worldchat.times import MICROSECONDS, seconds

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

Spec = dict[str, Any]


class Kind(NamedTuple):
    path: str
    """Named, not imported, so that a job loads only the models it runs."""
    settings: tuple[str, ...] = ()
    """The settings that it reads, and so those whose change trains it again."""
    quick: bool = False
    """Whether it only counts, and so needs little time and memory."""
    tokeniser: str | None = None
    """Its own choice, which goes before `text.tokeniser`."""
    reach: Callable[[float, Mapping[str, Any]], float] = lambda span, spec: 0
    """From a grid's span and the model's spec, the seconds before and after a window that its score reads.
    A part is scored with so much of its neighbours, and no score may depend on more."""
    shared: bool = False
    """Whether one job runs `Model.fit_shared` for all grids, before theirs."""


def _reach_of_best(span: float, spec: Mapping[str, Any]) -> float:
    """Its context, and beyond that the silence that tells an arrival."""
    return max(6 * span, 1800) + 600 + seconds(spec["lead_time"])


KINDS = {
    "paper": Kind(
        "worldchat.detection.models.paper:Paper",
        ("tokeniser", "smoothing", "participants_only", "bell", "by_role"),
        True,
    ),
    "volume": Kind("worldchat.detection.models.paper:Volume", quick=True),
    "regression": Kind(
        "worldchat.detection.models.regression:Regression",
        ("tokeniser", "seed"),
        reach=lambda span, spec: span,
    ),
    "best": Kind(
        "worldchat.detection.models.best.model:StackedModel",
        ("tokeniser", "encoder", "sounds_like", "past_only", "lead_time", "seed"),
        tokeniser="chat",
        reach=_reach_of_best,
        shared=True,
    ),
    "no_text": Kind(
        "worldchat.detection.models.best.model:StackedModel",
        ("past_only", "lead_time", "seed"),
        reach=_reach_of_best,
    ),
    "described": Kind(
        "worldchat.detection.models.described:Described",
        ("encoder", "sounds_like"),
        tokeniser="chat",
        # The usual talk of the half hour around, and what else its speakers said within 30 s of that.
        reach=lambda span, spec: 1800 + 32,
        shared=True,
    ),
}
_OWN = Kind("worldchat.detection.models.own:OwnModel", ("seed",))


def kind_named(name: str) -> Kind:
    return _OWN if is_own(name) else KINDS[name]


def specs_of(settings: "Settings") -> list[Spec]:
    """One for each variant."""
    shared = {**dict(settings.text), **dict(settings.best), "seed": settings.seed}
    shared["sounds_like"] = settings.descriptions
    specs = []
    for number, model in enumerate(settings.models):
        if model.kind not in KINDS and not is_own(model.kind):
            raise WorldchatError(
                f"Setting `models[{number}]`: its kind should be one of {', '.join(KINDS)}, "
                f"or module:function (it is {model.kind!r})."
            )
        given, read = model.model_dump(exclude_none=True), kind_named(model.kind).settings
        if unread := sorted(set(given) - {"name", "kind", *read}):
            raise WorldchatError(
                f"Setting `models[{number}].{unread[0]}`: the kind {model.kind} accepts "
                f"{', '.join(['name', 'kind', *(key for key in read if key in type(model).model_fields)])}."
            )
        spec = {key: shared.get(key) for key in read}
        if model.kind == "best":
            # Descriptions of activities without events must not train it again.
            logged = {one["name"] for one in settings.logged_activities}
            spec["sounds_like"] = {name: one for name, one in settings.descriptions.items() if name in logged}
        if tokeniser := kind_named(model.kind).tokeniser:
            spec["tokeniser"] = tokeniser
        for name, swept in model.variants.items():
            chosen = given | swept | {"name": name}
            specs.append(spec | ({"lead_time": "0s"} if chosen.get("past_only") is False else {}) | chosen)
    return specs


def tokenisers_of(specs: list[Spec]) -> list[str]:
    return sorted({spec["tokeniser"] for spec in specs if "tokeniser" in spec})


def needs_encoder(spec: Spec) -> bool:
    return bool(spec.get("encoder") or spec.get("sounds_like"))


def batch_of(spec: Spec) -> str:
    """The job that trains and scores it. Plain `paper` and `volume` share one, to spare starting another."""
    plain = spec["name"] == spec["kind"] and not spec.get("by_role")
    return "quick" if plain and kind_named(spec["kind"]).quick else f"only-{spec['name']}"


def reach_of(specs: list[Spec], span: float) -> int:
    """The microseconds before and after a window that these models read."""
    return round(max(kind_named(spec["kind"]).reach(span, spec) for spec in specs) * MICROSECONDS)


def by_preference(specs: list[Spec]) -> list[Spec]:
    """The models that read words: `best` first, `described` last, and otherwise as listed."""
    places = {"best": -1, "described": 1}
    return sorted(
        (spec for spec in specs if "tokeniser" in spec), key=lambda spec: places.get(spec["kind"], 0)
    )
