# Small projects with a bug each. The search never sees `hidden_tests`: they grade its patch.
# The bugs, their kinds and the tests are model-written, and were sealed before any search ran on them.
- project: bowling
  bug: constant
  hidden_tests: |
    from bowling import score
    def test_hidden():
        assert score([10, 10, 4, 2] + [0] * 14) == 46
        assert score([5] * 21) == 150
        assert score([0] * 18 + [10, 2, 3]) == 15
        assert score([10, 0, 10] + [1] * 16) == 47
- project: backoff
  bug: swapped call
  hidden_tests: |
    from backoff import delay
    def test_hidden():
        assert delay(10) == 60
        assert delay(4, base=3) == 24
        assert delay(5, 2, 20) == 20
        assert delay(6) == 32
- project: colour
  bug: format
  hidden_tests: |
    import pytest
    from colour import to_hex
    def test_hidden():
        assert to_hex(1, 2, 3) == "#010203"
        assert to_hex(0, 15, 16) == "#000f10"
        with pytest.raises(ValueError):
            to_hex(0, -1, 0)
- project: columns
  bug: off by one
  hidden_tests: |
    from columns import column_number
    def test_hidden():
        assert column_number("AA") == 27
        assert column_number("AZ") == 52
        assert column_number("XFD") == 16384
- project: compass
  bug: missing wrap
  hidden_tests: |
    from compass import heading
    def test_hidden():
        assert heading(315) == "NW"
        assert heading(405) == "NE"
        assert heading(23) == "NE"
        assert heading(720) == "N"
        assert heading(270) == "W"
- project: ratelimit
  bug: boundary
  hidden_tests: |
    from ratelimit import Limiter
    def test_hidden():
        limiter = Limiter(3, 5)
        assert [limiter.allow(t) for t in (0, 0, 0, 0, 4, 5)] == [True, True, True, False, False, True]
        assert Limiter(0, 5).allow(1) is False
        limiter = Limiter(1, 10)
        assert [limiter.allow(t) for t in (0, 9, 10)] == [True, False, True]
- project: passwords
  bug: connective
  hidden_tests: |
    from passwords import is_strong
    def test_hidden():
        assert not is_strong("Troubadour")
        assert not is_strong("tr0ubadour")
        assert is_strong("Abcdefg1")
        assert not is_strong("Abcdef1")
- project: topo
  bug: order
  hidden_tests: |
    from topo import install_order
    def test_hidden():
        assert install_order({"a": ["b", "c"], "b": ["d"], "c": ["d"]}, "a") == ["d", "b", "c", "a"]
        assert install_order({"a": ["c", "b"]}, "a") == ["c", "b", "a"]
- project: filesize
  bug: boundary
  hidden_tests: |
    from filesize import pretty_size
    def test_hidden():
        assert pretty_size(1024**2) == "1 MiB"
        assert pretty_size(1024**3) == "1 GiB"
        assert pretty_size(1023 * 1024 + 512) == "1023.5 KiB"
- project: postfix
  bug: argument order
  hidden_tests: |
    from postfix import evaluate
    def test_hidden():
        assert evaluate("8 2 /") == 4
        assert evaluate("2 7 -") == -5
        assert evaluate("9 1 2 + / 1 -") == 2
- project: weekdays
  bug: constant
  hidden_tests: |
    from datetime import date
    from weekdays import add_working_days
    def test_hidden():
        assert add_working_days(date(2024, 3, 7), 1) == date(2024, 3, 8)
        assert add_working_days(date(2024, 3, 4), 10) == date(2024, 3, 18)
        assert add_working_days(date(2024, 3, 9), 0) == date(2024, 3, 9)
- project: cardmask
  bug: slice
  hidden_tests: |
    from cardmask import mask
    def test_hidden():
        assert mask("378282246310005") == "***********0005"
        assert mask("12345") == "*2345"
        assert mask("987") == "987"
- project: elo
  bug: name
  hidden_tests: |
    from elo import after_win, expected
    def test_hidden():
        assert after_win(1400, 1800) == (1429, 1771)
        assert after_win(1600, 1500, k=10) == (1604, 1496)
- project: undo
  bug: missing statement
  hidden_tests: |
    from undo import Editor
    def test_hidden():
        e = Editor()
        e.write("a")
        e.write("b")
        e.undo()
        e.undo()
        e.redo()
        e.redo()
        assert e.text == "ab"
        e = Editor()
        e.write("a")
        e.write("b")
        e.undo()
        e.undo()
        e.write("c")
        e.redo()
        e.redo()
        assert e.text == "c"
        e = Editor()
        e.write("a")
        e.write("b")
        e.undo()
        e.write("c")
        e.redo()
        assert e.text == "ac"
- project: subnet
  bug: operator
  hidden_tests: |
    from subnet import in_subnet, to_int
    def test_hidden():
        assert not in_subnet("192.168.2.7", "192.168.1.0", 24)
        assert in_subnet("10.200.0.1", "10.0.0.0", 8)
        assert not in_subnet("10.0.0.2", "10.0.0.3", 32)
        assert in_subnet("10.0.0.2", "192.168.0.0", 0)
        assert not in_subnet("10.0.0.128", "10.0.0.0", 25)
- project: headers
  bug: missing argument
  hidden_tests: |
    from headers import parse_headers
    def test_hidden():
        assert parse_headers(["Time:12:30:00"]) == {"time": "12:30:00"}
        assert parse_headers(["Subject: Re: hello", "X:"]) == {"subject": "Re: hello", "x": ""}
- project: life
  bug: missing condition
  hidden_tests: |
    from life import lives_on
    def test_hidden():
        assert not lives_on({(4, 4), (6, 6)}, 5, 5)
        assert lives_on({(4, 4), (5, 5), (6, 6)}, 5, 5)
        assert lives_on({(0, 0), (0, 1), (0, 2)}, 0, 1)
        assert not lives_on({(1, 1), (0, 0), (0, 2), (2, 0), (2, 2)}, 1, 1)
- project: bill
  bug: remainder
  hidden_tests: |
    from bill import split_bill
    def test_hidden():
        assert split_bill(900, 3) == [300, 300, 300]
        assert split_bill(11, 4) == [3, 3, 3, 2]
        assert split_bill(5, 1) == [5]
- project: extension
  bug: wrong method
  hidden_tests: |
    from extension import extension
    def test_hidden():
        assert extension("a.b.c.TXT") == "txt"
        assert extension(".config.yml") == "yml"
        assert extension("odd.") == ""
- project: taxbands
  bug: missing update
  hidden_tests: |
    from taxbands import tax
    def test_hidden():
        assert tax(45_000) == 8000
        assert tax(40_000) == 6000
        assert tax(100_000) == 30_000
- project: names
  bug: missing guard
  hidden_tests: |
    from names import join_names
    def test_hidden():
        assert join_names(["Ann", "Bo"]) == "Ann and Bo"
        assert join_names(["dan"]) == "dan"
        assert join_names(list("abcd")) == "a, b, c and d"
- project: polynomial
  bug: precedence
  hidden_tests: |
    from polynomial import roots
    def test_hidden():
        assert roots(4, -4, 1) == [0.5]
        assert roots(-1, 1, 6) == [-2, 3]
        assert roots(3, -9, 6) == [1, 2]
- project: playlist
  bug: aliasing
  hidden_tests: |
    from playlist import with_track
    def test_hidden():
        old = ["z", "m", "a"]
        new = with_track(old, "q", 1)
        assert (old, new) == (["z", "m", "a"], ["z", "q", "m", "a"])
        assert with_track(["z", "m", "z"], "m", 2) == ["z", "z", "m"]
- project: overlap
  bug: negation
  hidden_tests: |
    from overlap import is_free
    def test_hidden():
        assert is_free([], 9, 10)
        assert is_free([(9, 10), (13, 15)], 10, 13)
        assert not is_free([(9, 10), (13, 15)], 8, 10)
        assert not is_free([(1, 2), (4, 5), (7, 8)], 3, 6)
