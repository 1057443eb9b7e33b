from grades import passed


def test_the_pass_mark_passes():
    assert passed(60)


def test_a_low_score_fails():
    assert not passed(30)
