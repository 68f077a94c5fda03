from pathlib import Path

import pytest

from tilesim.errors import InputError
from tilesim.studies.cases import read_cases

pytestmark = pytest.mark.usefixtures("project")


def read(text):
    Path("times.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_cases(Path("times.csv"))


@pytest.mark.parametrize(
    ("text", "times_us"),
    [
        ("scenario,chip,time_ms\nsaxpy,m3,1.5\n", [1500]),
        ("\ufeffScenario;Chip;Time (ms)\r\nsaxpy;Apple M3;1,5\r\n", [1500]),
        ("Times, June\n\nchip\tscenario\tGPU time [\N{MICRO SIGN}s]\nm3\tsaxpy\t12\n\t\t\n# end\n", [12]),
        ("scenario, chip, time\nsaxpy, m3, 2 s\nsaxpy, m3, 3NS\nsaxpy, m3, 1.5e-3ms\n", [2e6, 0.003, 1.5]),
        ("scenario,chip,time_ms\nsaxpy,m3,610 us\n", [610]),
        ("scenario,chip,time,unit\nsaxpy,m3,610,us\n", [610]),
        ("scenario,chip,time_us\nsaxpy,m3,1.234\n", [1.234]),
        ("scenario;chip;time_us\nsaxpy;m3;1,234\n", [1.234]),
        ("scenario;chip;time_us\nsaxpy;m3;1.234\nsaxpy;m3;2,5\nsaxpy;m3;1 234,5\n", [1234, 2.5, 1234.5]),
        ('scenario,chip,time_us\nsaxpy,m3,"1,234"\nsaxpy,m3,"1,234.5"\n', [1234, 1234.5]),
    ],
)
def test_times_are_read_as_people_write_them(text, times_us):
    cases = read(text)
    assert [case.measured_us for case in cases] == pytest.approx(times_us)
    assert {(case.scenario, case.chip, case.clock) for case in cases} == {("saxpy", "m3", "gpu")}


def test_files_are_relative_to_the_sheet(project, monkeypatch):
    Path("mine.yaml").write_text("extends: m3\n")
    Path("times.csv").write_text(
        'scenario,chip,time_s,params\nscale.yaml,mine.yaml,1,"n = 2 * 64,\xa0group=32"\n'
    )
    monkeypatch.chdir(project.parent)
    (case,) = read_cases(project / "times.csv")
    assert (case.scenario, case.chip) == (str(project / "scale.yaml"), str(project / "mine.yaml"))
    assert case.params == (("n", "2 * 64"), ("group", "32"))


def test_only_wall_times_bear_the_host():
    cases = read(
        "scenario,chip,time_s,clock,submissions\nsaxpy,m3,1,,3\nsaxpy,m3,1,Wall,\nsaxpy,m3,1,wall,3\n"
    )
    assert [case.host_us for case in cases] == pytest.approx([0, 181.6, 544.8])
    assert read("scenario,chip,Wall time (s)\nsaxpy,m3,1\n")[0].clock == "wall"


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("saxpy,m3,fast", "time: expected a time, such as 1.5 ms, not 'fast'"),
        ("saxpy,m3,-1 ms", "time: expected a time"),
        ("saxpy,m3,0 ms", "time: a time must be positive"),
        ("saxpy,m3,1e999 ms", "time: a time must be positive and finite"),
        ("saxpy,m3,12", "time: '12' has no unit"),
        ("saxpy,m3,12 fps", "time: unknown unit 'fps'"),
        ('saxpy,m3,"1,234 ms"', "time: '1,234' is ambiguous"),
        ("saxpy,m3", "time: a value is required"),
        ("saxpy,m3-mux,1 ms", "chip: unknown chip 'm3-mux'; did you mean 'm3-max'?"),
        ("saxpi,m3,1 ms", "did you mean 'saxpy'?"),
        ("saxpy,m3,1 ms,1024", "params: expected NAME=VALUE"),
        ("saxpy,m3,1 ms,n=1 n=2", "params: a parameter is given twice"),
        ("saxpy,m3,1 ms,size=1", "'size'"),
        ("saxpy,m3,1 ms,,cpu", "clock: unknown value 'cpu'"),
        ("saxpy,m3,1,5 ms,n=1,gpu", "more cells than the header has"),
    ],
)
def test_a_malformed_row_is_named_by_line(row, problem):
    with pytest.raises(InputError) as raised:
        read(f"A title\n\nscenario,chip,time,params,clock\nsaxpy,m3,1 ms\n{row}\n")
    assert str(raised.value).startswith("times.csv:5: ")
    assert problem in str(raised.value)


def test_every_malformed_row_is_named_at_once():
    with pytest.raises(InputError, match=r"times.csv:2: time.*\ntimes.csv:5: chip"):
        read('scenario,chip,time_ms,note\nsaxpy,m3,x\nsaxpy,m3,1,"two\nlines"\nsaxpy,,1\n')


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "missing: scenario, chip, time"),
        ("scenario,gpu,time_ms\nsaxpy,m3,1\n", "missing: chip$"),
        ("scenario,chip,time_ms\n", "no measurements"),
        ("scenario,chip,time_ms,time_us\nsaxpy,m3,1,2\n", "times.csv:1: two columns give the time"),
        ("scenario,chip,time_ms,parms\nsaxpy,m3,1\nsaxpy,m3,1,n=1\n", "did you mean 'params'"),
        ("scenario,chip,time_ms\nsaxpy,m3,1 \N{MICRO SIGN}s\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)
