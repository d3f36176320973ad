import tracemalloc

import pytest

from lyapnav.routines.log import Layout, read_log
from lyapnav.world.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **layout):
        (path := tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return list(read_log(path, Layout(**layout)).events)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufefftime,motion,x\r\n0,rest,1\r\n1.5,walk,2.25\r\n1200,rest,\r\n",
        "Cats; a diary;;\n;;\nTIME;Motion ;X\n0;rest;1\n;;\n1,5;walk;2,25\n1.200;Rest\n\n",
        'sep=,\nx,time,motion,note,\n1,0,rest,"a, b",\n"2,25","1,5", walk,,\nNA,1200,rest,,\n',
        "time\tmotion\tx\n0:00:00\trest\t1\n0:00:01.5\twalk\t2.25\n0:20:00\trest\t\n",
        "time,motion,x\n1970-01-01T00:00Z,rest,1\n1970-01-01 01:00:01.5+0100,walk,2.25\n19700101T002000Z,rest,\n",
    ],
)
def test_spreadsheet_spellings_give_the_same_events(read, text):
    assert read(text) == read("time,motion,x\n0,rest,1\n1.5,walk,2.25\n1200,rest,\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("time,motion\n", "no rows"),
        ("t,motion\n0,a\n", "no column 'time'"),
        ("time,motion,time\n0,a,1\n", "several columns"),
        ("time,motion\n0,5,a\n", "line 2: 3 cells"),
        ("time,motion\n5,a\n\n3,b\n", r"line 4 \(row 2\): time goes back"),
        ("time,motion\n0,a\ninf,b\n", "'inf' in 'time'"),
        ("time,motion\n0,a\nNA,b\n", "line 3 .* has no value"),
        ("time,motion\n0,a\n1,\n", "'motion' is empty"),
        ('time,motion\n0,"a\n1,b\n', "quotation mark"),
        ("time,motion,x\n0,a,1\n1,b,2 m\n", "'2 m' in 'x'"),
        ("time;motion\n0;a\n1.200;b\n", "--decimal"),
        ("time,motion\n01/02/2024 10:00,a\n", "--time-format"),
        ("time,motion\n2024-01-01T10:00Z,a\n2024-01-01T11:00,b\n", "time zone"),
    ],
)
def test_a_doubtful_log_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_other_encodings_are_named(read):
    with pytest.raises(InputError, match="UTF-8"):
        read("time,motion\n0,a\n", "utf-16")


def test_options_map_other_columns(read):
    layout = {"time": "t", "motion": "does", "actor": "who", "run": ["day", "part"], "state": [], "time_unit": "ms"}
    (event,) = read("t,does,who,day,part,x\n500,rest,Tom,1,am,3\n", **layout)
    assert tuple(event) == (0.5, "rest", "Tom", "1/am", {}, 1)


def test_actors_listed_one_after_the_other_are_merged_in_time(read):
    assert [event.row for event in read("time,actor,motion\n0,a,x\n2,a,y\n1,b,x\n")] == [1, 3, 2]


def test_a_long_log_takes_little_memory_and_reads_as_a_list_does(tmp_path):
    count = 30_000
    rows = (f"{k / 4},cat,{('rest', 'walk')[k % 2]},{k % 7},{k % 5}\n" for k in range(count))
    (path := tmp_path / "log.csv").write_text("time,actor,motion,x,y\n" + "".join(rows))
    tracemalloc.start()
    events = read_log(path).events
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 350 * count
    assert (len(events), tuple(events[-1])) == (count, (7499.75, "walk", "cat", "", {"x": 4, "y": 4}, count))
    assert list(events[5:9]) == list(events)[5:9]
