from glyphmill.evaluate.poster_scores import is_new


def test_only_a_detection_of_like_thickness_in_the_source_makes_a_line_old():
    line = (100, 100, 300, 140)
    assert not is_new(line, [(98, 101, 302, 143)])
    assert not is_new(line, [(100, 100, 700, 140)])  # it was joined to its neighbour
    assert is_new(line, [(0, 0, 720, 800)])  # the whole poster, read as "8"
    assert is_new(line, [(100, 200, 300, 240)])
