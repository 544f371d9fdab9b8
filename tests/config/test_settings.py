import pytest
import yaml

from worldchat.config.settings import Settings, check, merge
from worldchat.detection.models.specs import batch_of, specs_of
from worldchat.errors import WorldchatError


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("splitt: {}", "Unknown setting `splitt`. Did you mean `split`?"),
        ("detection: {grids: [{span: 1min, sqare: 2}]}", r"`detection.grids\[0\].sqare`.*square, span"),
        ("detection: {grids: [{span: 1:30}]}", r"`detection.grids\[0\].span`.*s, min, h or d"),
        ("detection: {grids: [{square: 2}]}", r"`detection.grids\[0\].span` is missing"),
        ("forensics: {spans: [0s]}", "longer than 0s"),
        ("text: {smoothing: 0.5}", "`text.smoothing`.*greater than 0.5"),
        ("text: {tokeniser: word}", "words, ascii, chat, or a function"),
        ("split: {test_from: June}", "`split.test_from`.*auto"),
        ("models: [paper, paper]", "paper is used twice"),
        ("models: [papr]", "one of paper, volume"),
        ("models: [{name: ../up, kind: paper}]", "only letters"),
        ("models: [{name: v, kind: volume, smoothing: 0.8}]", r"`models\[0\].smoothing`.*accepts name, kind"),
        (
            "models: [{kind: paper, smoothing: [0.6, 1]}]",
            r"`models\[0\].smoothing\[1\]`: should be less than 1",
        ),
        ("models: [{kind: paper, smoothing: 1}]", r"^Setting `models\[0\].smoothing`: [^\n]*\(it is 1\).$"),
        ("models: [{kind: best, seed: [1, 1]}]", "none twice"),
        ("models: [{kind: best, seed: []}]", "one value or more"),
        ("models: [{kind: paper, seed: [0, 1]}]", r"`models\[0\].seed`: the kind paper accepts"),
        ("text: {smoothing: [0.6, 0.9]}", "put the list in an entry of `models`"),
        ("seed: [0, 1]", "put the list in an entry of `models`"),
        ("detection: {roc_grid: {span: 30min}}", "`roc_grid` among its `grids`"),
        ("forensics: {roc_span: 2min}", "`roc_span` among its `spans`"),
    ],
)
def test_a_wrong_setting_is_named_with_what_it_accepts(config, message):
    with pytest.raises(WorldchatError, match=message):
        specs_of(check(Settings, yaml.safe_load(config)))


def test_mappings_merge_and_lists_replace():
    defaults = {"split": {"gap": "1d", "folds": 1}, "models": ["paper", "volume"], "map": {"square": 2}}
    merged = merge(defaults, {"split": {"gap": "0s"}, "models": ["paper"], "map": None})
    assert merged == {"split": {"gap": "0s", "folds": 1}, "models": ["paper"], "map": {"square": 2}}


def test_a_variant_overrides_only_what_it_names():
    models = ["paper", {"name": "paper99", "kind": "paper", "smoothing": 0.99}]
    plain, variant = specs_of(check(Settings, {"text": {"tokeniser": "chat"}, "models": models}))
    assert (plain["smoothing"], variant["smoothing"], variant["tokeniser"]) == (0.9, 0.99, "chat")


def test_lists_make_a_variant_of_each_combination_with_a_job_of_its_own():
    swept = {"name": "b", "kind": "best", "past_only": [True, False], "seed": [7, 8]}
    config = {"models": ["paper", "volume", {"name": "L", "kind": "paper", "smoothing": [0.6]}, swept]}
    specs = specs_of(check(Settings, config | {"best": {"lead_time": "1min"}}))
    assert [batch_of(spec) for spec in specs] == [
        "quick",
        "quick",
        "only-L-smoothing=0.6",
        *(f"only-b-past_only={past}-seed={seed}" for past in ("true", "false") for seed in (7, 8)),
    ]
    assert specs[2] == specs[0] | {"name": "L-smoothing=0.6", "smoothing": 0.6}
    assert [(spec["lead_time"], spec["seed"]) for spec in specs[3:]] == [
        ("1min", 7),
        ("1min", 8),
        ("0s", 7),
        ("0s", 8),
    ]
