from worldchat.report.templating import marked, moment


def test_a_pair_is_marked_only_where_its_words_are_together():
    pieces = marked("PULL! roll for the axe, the end", ["pull", "for the"])
    assert "".join(f"[{piece}]" if hit else piece for piece, hit in pieces) == (
        "[PULL!] roll [for][ ][the] axe, the end"
    )


def test_times_are_shown_on_the_logs_clock():
    assert moment(500_000, timezone="Asia/Tokyo") == "1970-01-01 09:00:00"
