import pytest

from arena.errors import ArenaError
from arena.files import MAX_YAML_BYTES, Record, atomic_path, parse_yaml, read_yaml, validate

TEXT = "# réglages\nname: café\nrate: 3e-4\nsizes:\n  - 1\n  - 2\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "mes essais" / "été 1.yaml"
    path.parent.mkdir()
    path.write_text(TEXT, encoding, newline=newline)
    assert read_yaml(path) == {"name": "café", "rate": 0.0003, "sizes": [1, 2]}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3e-4", 3e-4),
        ("1E6", 1_000_000),
        ("2.0", 2.0),
        ("-2.5e3", -2500),
        (".5", 0.5),
        ("1_000", 1000),
        ("010", 10),
        ("08", 8),
        ("'3e-4'", "3e-4"),
        ("2s3z", "2s3z"),
        ("nan", "nan"),
        ("0x1f", "0x1f"),
        ("no", False),
        ("", None),
        ("1:30", "1:30"),
        ("2027-01-02", "2027-01-02"),
    ],
)
def test_values_mean_what_they_look_like(text, value):
    assert repr(parse_yaml(f"key: {text}", "test")) == repr({"key": value})


def test_aliases_and_merges_work():
    merged = parse_yaml("base: &base {a: 1, b: 2}\nother: {<<: *base, b: 3}", "test")
    assert merged["other"] == {"a": 1, "b": 3}
    chained = parse_yaml("a: &a {x: 1}\nb: [&b {<<: *a, x: 2}]\nc: {<<: *b}", "test")
    assert chained["b"] == [chained["c"]] == [{"x": 2}]


def alias_bomb():
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x, x]"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20)]
    return "\n".join(lines)


REFUSED = {
    "repeated key": ("a: 1\nb: 2\na: 3", "line 3: the key 'a' appears twice"),
    "repeated inner key": ("a: {b: 1, 'b': 2}", "the key 'b' appears twice"),
    "repeated merged key": ("<<: {b: 1, b: 2}", "the key 'b' appears twice"),
    "alias bomb": (alias_bomb(), "limit of 100,000 values"),
    "alias of itself": ("a: &a [*a]", "limit of 100,000 values"),
    "depth": ("a: " + "[" * 5000 + "]" * 5000, "limit of 32 levels"),
    "size": ("#" * (MAX_YAML_BYTES + 1), "limit of 1 MB"),
    "python tag": ("a: !!python/name:builtins.len", "Remove the tag"),
    "wrong tag": ("a: !!bool maybe", "Remove the tag"),
    "set of a list": ("a: !!set [1]", "Remove the tag"),
    "two documents": ("a: 1\n---\nb: 2", "line 2"),
    "tab": ("a:\n\tb: 1", "line 2"),
    "list": ("- 1", "key: value"),
    "empty": ("", "key: value"),
    "latin-1": ("a: café".encode("latin-1"), "Save it as UTF-8"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_by_name(tmp_path, content, message):
    path = tmp_path / "bad.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ArenaError, match=rf"bad\.yaml.*{message}"):
        read_yaml(path)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(ArenaError, match=r"absent\.yaml: No such file"):
        read_yaml(tmp_path / "absent.yaml")
    with pytest.raises(ArenaError, match="not a file"):
        read_yaml(tmp_path)


def test_all_of_a_records_problems_are_reported_together():
    class Settings(Record):
        steps: int
        rate: float = 0.1

    with pytest.raises(ArenaError) as raised:
        validate(Settings, {"step": 1, "rate": float("nan")}, "run.yaml")
    assert str(raised.value).splitlines() == [
        "run.yaml: steps: Field required",
        "run.yaml: rate: Input should be a finite number",
        "run.yaml: unknown key 'step'. Did you mean 'steps'?",
    ]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "new" / "table.csv"
    with atomic_path(path) as scratch:
        scratch.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "old")]
    with pytest.raises(ArenaError, match="Cannot write"), atomic_path(path / "inside"):
        pass


def test_yes_and_no_are_never_numbers_at_any_depth():
    class Part(Record):
        sizes: tuple[int, ...] = ()
        rates: dict[str, float] = {}  # noqa: RUF012
        on: bool = False

    class Whole(Record):
        parts: list[Part]

    assert validate(Whole, {"parts": [{"sizes": [1], "on": True}]}, "file").parts[0].on
    for part, key in (({"sizes": [2, True]}, "sizes"), ({"rates": {"a": False}}, "rates.a")):
        with pytest.raises(ArenaError, match=f"file: parts.{key}: expected a number"):
            validate(Whole, {"parts": [part]}, "file")
