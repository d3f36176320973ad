import pytest

from lyapnav.world.errors import InputError
from lyapnav.world.fields import Fields


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return Fields.read(tmp_path / "file.yaml")

    return read


@pytest.mark.parametrize(
    "content",
    ["size: 5e-2", 'size: "0.05"', "---\r\nsize: .05 # m\r\n", "\ufeffsize: 0.05", "size: 0.05".encode("utf-16")],
)
def test_a_number_is_read_however_it_was_saved(read, content):
    assert read(content).number("size") == 0.05


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("size: 1\nsize: 2", "line 2: 'size' is given twice"),
        ("size: 0,05", "must be a number, not '0,05'"),
        ("size: .nan", "must be a number"),
        ("size: inf", "must be a number"),
        ("size: [1]", "must be a number"),
        ("size:", "has no value"),
        ("a: 1\nsize:\N{NO-BREAK SPACE}2\nb: 3", "no-break spaces"),
        ("size: [1", "correct the YAML"),
        ("", "key: value"),
        (b"\x89PNG\xff\x00", "not YAML text"),
        ("[" * 5000, "not YAML text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_clearly_a_number_is_refused_in_one_line(read, content, words):
    with pytest.raises(InputError, match=words) as error:
        read(content).number("size", default=1)
    assert "file.yaml" in str(error.value) and "\n" not in str(error.value)


def test_only_a_key_with_a_default_may_be_left_out(read):
    assert read("other: 1").number("size", 3) == 3
    with pytest.raises(InputError, match="'size' is missing"):
        read("other: 1").number("size")


def test_an_error_in_a_list_names_the_entry(read):
    entries = read("cats: [{size: 1}, {sise: 2}]").sections("cats")
    with pytest.raises(InputError, match="cats entry 2: unknown key 'sise'; did you mean 'size'"):
        entries[1].allow_only("size")


def test_a_newer_format_asks_for_an_upgrade(read):
    with pytest.raises(InputError, match="upgrade"):
        read("version: 2").require_version(1)
