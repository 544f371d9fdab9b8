import pytest
import yaml

from worldchat.config.settings import Settings, check, merge
from worldchat.detection.models.specs import specs_of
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
