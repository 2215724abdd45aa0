import gzip

from shell import lines, refusal, zst


def write(folder, **texts):
    for language, text in texts.items():
        (folder / f"a.{language}").write_bytes(text.encode())
    return [folder / f"a.{language}" for language in texts]


def test_rows_go_from_the_first_language_to_each_other_line_by_line(tmp_path):
    files = write(tmp_path, en=lines("one", "two"), de=lines("eins", "zwei"), fr=lines("un", "deux"))
    assert zst("pair", *files).lines == [
        "en\tde\tone\teins",
        "en\tfr\tone\tun",
        "en\tde\ttwo\tzwei",
        "en\tfr\ttwo\tdeux",
    ]


def test_all_gives_every_ordered_direction(tmp_path):
    rows = zst("pair", "--all", *write(tmp_path, en="one", de="eins", fr="un")).rows
    assert sorted(row[0] + row[1] for row in rows) == ["deen", "defr", "ende", "enfr", "frde", "fren"]


def test_a_tab_becomes_a_space_and_windows_files_are_clean(tmp_path):
    files = write(tmp_path, en="\ufeffa\tb\r\nc\u2028d\r\n", de="x\ny")
    assert zst("pair", *files).rows == [["en", "de", "a b", "x"], ["en", "de", "c\u2028d", "y"]]


def test_a_language_can_be_named_and_a_file_compressed(tmp_path):
    (tmp_path / "a.en.gz").write_bytes(gzip.compress(b"one\n"))
    (tmp_path / "b.txt").write_text("eins\n")
    assert zst("pair", "a.en.gz", "de=b.txt", cwd=tmp_path).out == "en\tde\tone\teins\n"
    assert "LANG=FILE" in refusal("pair", "a.en.gz", "b.txt", cwd=tmp_path)


def test_unequal_files_give_both_counts_and_no_rows(tmp_path):
    result = zst("pair", *write(tmp_path, en="a\n" * 3000, de="b\n" * 2999), status=1)
    assert "3000" in result.err and "2999" in result.err and not result.out
