from worldchat.history.flagged import Item


def test_an_item_shows_its_lines_in_order_and_marks_the_worst():
    shared = dict.fromkeys(["item", "activity", "speaker", "target", "world"])
    shared |= {"target_named": False, "lines_back": 0, "mutual": False}
    said = [("worst", 30, 12.0), ("mild", 10, 5.0), ("mild", 20, 5.0), ("faint", 5, 3.0)]
    flags = [shared | {"id": time, "text": text, "time": time, "score": score} for text, time, score in said]
    assert [(line["text"], line["place"]) for line in Item(flags).worst(2)] == [("mild", 1), ("worst", 0)]
