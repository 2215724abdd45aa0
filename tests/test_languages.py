import pytest

from zst import languages


@pytest.mark.parametrize(
    ("language", "spellings"),
    {
        "de": "de DE deu ger deu_Latn de-DE de_DE",
        "zh": "zh zh-CN zh_CN zho_Hans cmn",
        "zh-TW": "zh_TW zh-Hant zho_Hant",
        "pt": "pt-BR por_Latn",
        "he": "iw heb",
        "ar": "arb_Arab ara",
        "ja": "jpn_Jpan ja_XX",
    }.items(),
)
def test_spellings_are_one_language(language, spellings):
    assert set(map(languages.parse, spellings.split())) == {language}


@pytest.mark.parametrize("word", ["", "src", "German", "12", "dé", "de fr"])
def test_other_words_are_no_codes(word):
    assert languages.parse(word) is None


def test_a_variant_falls_back_only_where_that_is_unambiguous():
    assert languages.closest("zh-TW", ["zh", "zh-TW"]) == "zh-TW"
    assert languages.closest("de-AT", ["de", "de-CH"]) == "de"
    assert languages.closest("nb", ["no", "nn"]) == "no"
    assert languages.closest("de", ["de-AT", "de-CH"]) is None
