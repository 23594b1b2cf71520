"""What an agent saves is whole, and is found at once."""

import json

import pytest
from support.user import said


@pytest.fixture
def saver(user):
    user.configure(confirm_core=False)
    user.add(said("2026-10-01", "今天花了三百块"), said("2026-10-02", "给妈妈买了花"))
    return user


def test_core_facts_slots_and_sections_are_found_before_and_after_a_build(saver):
    saver.tool("memory_save", core=True, facts=["[vet] Dr Okafor"])
    saver.tool("memory_save", entry="Bicycle", summary="Mine", facts=["Repairs: new chain"])
    for _ in range(2):
        for query, found in (("who is my vet", "Dr Okafor"), ("repairs", "new chain")):
            for text in (saver.tool("memory_search", query=query).text, saver("search", query).output):
                assert found in text and "No real match" not in text and "Nowhere" not in text
        saver("run")
    assert "Dr Okafor" in saver.diary.search("vet").notes[0].snippet


def test_a_days_notes_are_read_with_it(saver):
    saver.tool("journal_write", when="2026-10-01", text="Took the night train")
    saver.tool("journal_write", when="2026-09-01", text="Only the journal knows")
    assert "night train" in saver.tool("memory_read", date="2026-10-01").text
    assert "journal knows" in saver.tool("memory_read", date="2026-09-01").text
    assert saver.json("read", "2026-10-01")["notes"][0]["text"] == "Took the night train"


def test_more_entries_than_are_shown_are_counted(saver):
    for number in range(8):
        saver.tool("memory_save", entry=f"Tea {number}", summary="A tea", facts=[f"oolong from hill {number}"])
    assert "Notes found: 8; these are 1 to 5" in saver.tool("memory_search", query="oolong").text
    assert saver.tool("memory_search", query="oolong", offset=5).text.count("from hill") == 3


def test_an_entry_of_one_character_links_only_where_it_is_a_noun(saver):
    saver.tool("memory_save", entry="花", summary="爱好", facts=["喜欢郁金香"])
    saver("run")
    (page,) = (path.read_text("utf-8") for path in (saver.site / "entries").iterdir())
    assert "days/2026-10-02" in page and "days/2026-10-01" not in page


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda items: [json.dumps(items)]])
def test_a_list_sent_as_text_is_saved_as_the_list(saver, spell):
    facts = ["[colour] green", "Has seven gears"]
    saver.tool("memory_save", entry="Bicycle", summary="Mine", facts=spell(facts), aliases=spell(["bike", "velo"]))
    text = saver.tool("memory_open", entry="Bicycle").text
    assert "velo" in text and "green" in text and "seven gears" in text and '"' not in text and "'" not in text


@pytest.mark.parametrize("facts", ['["green", "cut off', "[green, heavy]", ["[colour]"]])
def test_what_cannot_be_read_as_facts_is_refused(saver, facts):
    assert saver.tool("memory_save", entry="Bicycle", summary="Mine", facts=facts).failed
    assert not saver.json("search", "bicycle")["notes"]
