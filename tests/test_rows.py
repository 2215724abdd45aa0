"""Files as people save them, through the commands and through the reader."""

import gzip
import os
import signal
import subprocess
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shell import ZST, lines, refusal, tsv, zst

from zst.errors import ZstError
from zst.lines import MAX_LINE_BYTES, split_blocks
from zst.rows import REF, SRC, Layout, parse_rows

FIRST = ("en", "de", "The children are playing outside.", "Die Kinder spielen draußen.")
SECOND = ("en", "fr", "We will leave tomorrow morning.", "Nous partirons demain matin.")
CLEAN = tsv(FIRST, SECOND)
FIELD = st.text(st.characters(codec="utf-8", exclude_characters="\t\n"), max_size=12)
CODES = {"en": "en", " DE ": "de", "zho_Hans": "zh", "pt-PT": "pt-PT", "zh_TW": "zh-TW"}
ROWS = st.lists(st.tuples(*[st.sampled_from(list(CODES))] * 2, FIELD, FIELD.map(lambda text: text + ".")))


def cut(data, places):
    return [data[a:b] for a, b in pairwise([0, *sorted(places), len(data)]) if data[a:b]]


@given(ROWS, st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans(), st.lists(st.integers(0, 400)))
def test_rows_survive_any_line_ending_and_any_cut_into_chunks(rows, end, mark, last_end, places):
    text = "\ufeff" * mark + end.join(map("\t".join, rows)) + end * (last_end and bool(rows))
    found = []
    for block in split_blocks(cut(text.encode(), places), "rows"):
        parsed = parse_rows(block, Layout())
        texts = zip(parsed.direction_ids, parsed.column(SRC).texts(), parsed.column(REF).texts(), strict=True)
        found += [(*parsed.directions[number], *rest) for number, *rest in texts]
    assert found == [(CODES[a], CODES[b], *rest) for a, b, *rest in rows]


@given(st.lists(st.sampled_from([b"\t", b"\n", b"\r", b"en", b"de\t", b"\0", b" ", "é".encode(), b"\xff"])))
def test_any_bytes_are_rows_or_one_error_with_a_line_number(parts):
    data = b"".join(parts)
    try:
        parsed = [parse_rows(block, Layout()) for block in split_blocks([data] if data else [], "rows")]
    except ZstError as error:
        assert 1 <= int(str(error).split(":")[1]) <= data.count(b"\n") + 1
    else:
        assert sum(len(rows) + rows.blank for rows in parsed) == len(data.split(b"\n")) - (data[-1:] in b"\n")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip("\n"),
        "src_lang\ttgt_lang\tsrc\tref\n" + CLEAN,
        "\n" + CLEAN.replace("\n", "\n \n\t\t\t\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(saved):
    assert zst("denoise", stdin=saved).out == CLEAN


def test_blank_lines_among_rows_are_counted():
    assert "skipped 2 blank lines" in zst("denoise", stdin=CLEAN.replace("\n", "\n\n")).err


@pytest.mark.parametrize("odd", ["\r", "\u2028", "\x85", "\f", "\0", '\t"'])
def test_no_other_character_ends_a_row_or_quotes_a_field(odd):
    text = tsv((*FIRST[:3], f'"Die Kinder spielen{odd} draußen.'), SECOND)
    assert zst("denoise", stdin=text).out == text


def test_spaces_and_capitals_in_a_code_change_nothing():
    text = tsv(FIRST, (" EN", "De ", *FIRST[2:]))
    result = zst("denoise", stdin=text)
    assert result.out == text and "en-de: kept 2 of 2" in result.err


def test_a_short_row_is_named_by_its_line_or_skipped_on_request():
    text = CLEAN * 20000 + "en\tde\tonly three\n" + CLEAN
    assert "<stdin>:40001: 3 columns" in refusal("denoise", stdin=text)
    result = zst("denoise", "--skip-bad", stdin=text)
    assert result.out == CLEAN * 20001 and "skipped 1 malformed row" in result.err


def test_another_title_is_an_error_on_line_one():
    assert "<stdin>:1:" in refusal("denoise", stdin="from\tto\tsource\ttarget\n" + CLEAN)


@pytest.mark.parametrize("command", ["denoise", "build-vocab", "score-otr"])
@pytest.mark.parametrize("text", ["just a sentence\n", "one side\tthe other\n"])
def test_plain_text_in_place_of_rows_names_the_options(command, text):
    assert "-s and -t" in refusal(command, stdin=text)


def test_rows_in_place_of_two_columns_are_refused():
    assert "Drop -s and -t" in refusal("denoise", "-s", "en", "-t", "de", stdin=CLEAN)


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1)])
def test_another_encoding_is_refused_with_its_line(encoding, line):
    message = refusal("denoise", stdin=tsv(SECOND, FIRST).encode(encoding))
    assert f":{line}: not UTF-8" in message and "iconv" in message


@pytest.mark.parametrize("command", ["detect", "denoise"])
def test_a_filter_passes_empty_input(command):
    assert zst(command).out == ""


@pytest.mark.parametrize("command", [["score-otr"], ["build-vocab"], ["train", "-o", "model"]])
def test_other_commands_refuse_empty_input(tmp_path, command):
    assert "no rows" in refusal(*command, cwd=tmp_path) and not list(tmp_path.iterdir())


def test_a_long_line_is_judged_and_one_past_the_limit_refused():
    sentence = FIRST[3] + " "
    for size in (70_000, MAX_LINE_BYTES - 1000):
        text = sentence * (size // len(sentence.encode()))
        assert zst("score-otr", "-t", "de", stdin=text).report["all", "*"]["otr"] == "0.00"
    assert ":2: the line is longer than 4 MB" in refusal("detect", stdin="a\n" + "b" * (MAX_LINE_BYTES + 1))


def test_gzip_is_read_and_written_and_damage_is_named(tmp_path):
    packed = gzip.compress(tsv(FIRST, (*FIRST[:3], FIRST[2])).encode())
    (tmp_path / "a.gz").write_bytes(packed)
    (tmp_path / "cut.gz").write_bytes(packed[:-12])
    assert zst("denoise", "a.gz", "--rejected", "b.gz", cwd=tmp_path).out == tsv(FIRST)
    assert gzip.decompress((tmp_path / "b.gz").read_bytes()).endswith(b"\tsource-copy\n")
    assert "damaged gzip" in refusal("denoise", "cut.gz", cwd=tmp_path)


def test_a_missing_file_is_named():
    assert "nowhere.tsv: No such file" in refusal("denoise", "nowhere.tsv")


def started(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*ZST, *map(str, arguments)], **pipes | options)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_closed_pipe_is_a_silent_141(tmp_path, jobs):
    (tmp_path / "rows").write_text(CLEAN * 50000)
    with started("detect", "-j", jobs, tmp_path / "rows") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_slow_producer_gets_its_lines_back_and_ctrl_c_is_a_silent_130(tmp_path, jobs):
    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits SIG_IGN

    options = ("denoise", "-j", jobs, "--rejected", tmp_path / "noise")
    with started(*options, preexec_fn=default_interrupt) as process:
        for row in (FIRST, SECOND):
            process.stdin.write(tsv(row).encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == tsv(row)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
def test_a_full_disk_is_an_error_and_leaves_no_file(tmp_path):
    with (
        open("/dev/full", "wb") as full,
        started("denoise", "--report", tmp_path / "r", stdout=full) as process,
    ):
        err = process.communicate(CLEAN.encode())[1].decode()
    assert process.returncode == 1 and "No space left" in err and not list(tmp_path.iterdir())


def test_the_c_locale_and_a_home_that_cannot_be_written_change_nothing():
    env = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "HOME": "/proc",
        "XDG_CACHE_HOME": "",
    }
    assert zst("detect", stdin=lines(FIRST[3]), env=env).out == zst("detect", stdin=lines(FIRST[3])).out


def test_processes_that_start_together_share_one_cold_cache(tmp_path):
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    processes = [started("detect", env=env) for _ in range(3)]
    for process in processes:
        process.stdin.write(FIRST[3].encode())
        process.stdin.close()
    for process in processes:
        with process:
            assert process.stdout.read().split(b"\t")[1] == b"de"


def test_an_output_that_is_an_input_is_refused(tmp_path):
    (tmp_path / "rows").write_text(CLEAN)
    (tmp_path / "link").symlink_to("rows")
    assert "overwritten" in refusal("denoise", "rows", "--rejected", "link", cwd=tmp_path)
    with open(tmp_path / "rows") as rows, started("denoise", "--report", rows.name, stdin=rows) as process:
        assert process.wait() == 1
    assert "not a zst model" in refusal("train", "rows", "-o", ".", "--overwrite", cwd=tmp_path)
    assert (tmp_path / "rows").read_text() == CLEAN and len(list(tmp_path.iterdir())) == 2


def test_a_file_whose_lines_end_with_cr_alone_is_refused():
    assert "CR alone" in refusal("detect", stdin="Guten Morgen\rGute Nacht\r")
