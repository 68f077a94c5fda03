from docs.write_counters import PAGE, page


def test_the_page_of_counters_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python docs/write_counters.py"
