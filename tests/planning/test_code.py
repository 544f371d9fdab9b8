import io
import tokenize

from support import ROOT

from worldchat.planning.code import _read, without_comments


def tokens(source):
    found = tokenize.generate_tokens(io.StringIO(source).readline)
    return [token.string.replace("\n", r"\n") for token in found if token.string.strip()]


def test_only_comments_go_from_any_module_as_pythons_own_tokeniser_sees_them():
    for path in sorted((ROOT / "src").rglob("*.py")):
        source = path.read_text()
        if "#" in source:
            code = [token for token in tokens(source) if not token.startswith("#")]
            assert "".join(tokens(without_comments(source))) == "".join(code), path


def test_comments_and_empty_lines_count_only_inside_strings():
    plain = without_comments('a = """x\n# y\n"""\nb = "#"\n')
    assert without_comments('# it\'s\na = """x\n# y\n"""  # "z\n\n\nb = "#"\n') == plain
    assert without_comments('a = """x\n# z\n"""\nb = "#"\n') != plain
    assert without_comments('a = """x\n\n# y\n"""\nb = "#"\n') != plain


def test_imports_are_found_in_lists_in_functions_and_in_registries():
    assert (
        "worldchat.detection.models.best.cues.Cues"
        in _read("worldchat.detection.models.best.message_model")[1]
    )
    assert "worldchat.logs.masking.Mask" in _read("worldchat.stages.privacy")[1]
    assert "worldchat.detection.models.paper" in _read("worldchat.detection.models.specs")[1]
