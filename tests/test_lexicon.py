"""The spelling tables, and the lists that they are made from."""

from support import lexicon


def test_the_lexicon_is_what_its_generator_gives():
    is_current = lexicon.TARGET.read_text("utf-8") == lexicon.lexicon_text()  # a diff of the filter would be slow
    assert is_current, "run python tests/support/lexicon.py"


def test_inflections_are_spelled_right():
    words = lexicon.english_words()
    right = "occurred beginning stopped visited travelled traveled studies dying potatoes basically panicked"
    wrong = "occured begining stoped untill visitted prefered studys useing potatos basicly truely accidently"
    assert set(right.split()) - words == set()
    assert set(wrong.split()) & words == set()


def test_characters_are_grouped_by_each_of_their_readings():
    groups = list(map(set, lexicon.homophones()))
    for alike in ["梵凡", "净静金", "张脏", "长常", "长张", "啊阿", "做座"]:
        assert any(set(alike) <= group for group in groups), alike
    assert not any(set("安藏") <= group for group in groups)
