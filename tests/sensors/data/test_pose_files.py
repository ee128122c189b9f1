import numpy as np
import pytest
from hippocam.sensors.data.pose_files import read_poses
from hippocam.sensors.errors import HippocamError
from walks import POSES, TIMES_S, rows_of

NAMES = ["time", "x", "y", "z", "qx", "qy", "qz", "qw"]


def table(names=NAMES, order=range(8), separator=",", cell="{:.6f}".format):
    rows = [[cell(number) for number in row] for row in rows_of(POSES)[:, list(order)]]
    return "".join(separator.join(row) + "\n" for row in [names] * bool(names) + rows)


def with_comma(number):
    return f"{number:.6f}".replace(".", ",")


def read(tmp_path, text):
    (tmp_path / "poses.csv").write_bytes(text.encode())
    return read_poses(tmp_path / "poses.csv")


W_FIRST = [0, 1, 2, 3, 7, 4, 5, 6]
SAVED = {
    "no header": table(None, separator=" "),
    "tabs": table(separator="\t"),
    "comma and tab": table(separator=",\t"),
    "tabs, decimal commas": table(separator="\t", cell=with_comma),
    "semicolons, decimal commas": table(separator=";", cell=with_comma),
    "spaces, decimal commas": table(separator=" ", cell=with_comma),
    "quoted decimal commas": table(cell=lambda number: f'"{with_comma(number)}"'),
    "exponents": table(separator=";", cell=lambda number: f"{number:.6E}".replace(".", ",")),
    "typographic minus": table().replace("-", "\N{MINUS SIGN}"),
    "titles and empty cells": "sep=,\nWalk 3,,\nRows,10\n\n" + table().replace("\n", ",\r\n") + ",,,,,,,,\n",
    "some lines end in a separator": table().replace("\n", ",\n", 3),
    "reversed columns": table(NAMES[::-1], range(7, -1, -1)),
    "w first": table(["t", "tx", "ty", "tz", "qw", "qx", "qy", "qz"], W_FIRST),
    "w first, in a comment": "# stamp tx ty tz qw qx qy qz\n" + table(None, W_FIRST),
    "w first, over units": table([NAMES[at].upper() for at in W_FIRST], W_FIRST).replace("\n", "\ns,m,m,m,,,,\n", 1),
    "bare letters": table(list("txyzwxyz"), W_FIRST),
    "bare quaternion first": table(["Zeit", *"wxyz", "tx", "ty", "tz"], [0, 7, 4, 5, 6, 1, 2, 3]),
    "EuRoC": table(
        ["#timestamp", *(f"p_RS_R_{one} [m]" for one in "xyz"), *(f"q_RS_{one} []" for one in "wxyz"), "v_RS_R_x"],
        [*W_FIRST, 2],
    ),
    "a column of words": table().replace("\n", ",odom\n").replace("odom", "frame_id", 1),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_however_a_table_is_saved_it_gives_the_same_poses(tmp_path, text):
    file = read(tmp_path, text)
    assert file.times == pytest.approx(TIMES_S)
    assert file.poses == pytest.approx(POSES, abs=1e-5)


def test_a_header_gives_the_unit_and_times_may_be_dates(tmp_path):
    lines = [f"2027-01-04 12:00:0{at},1500,0,-20,0,0,0,1" for at in ("0.25", "1.75")]
    file = read(tmp_path, "\n".join(["time,x (mm),y (mm),z [cm],qx,qy,qz,qw", *lines]))
    assert (np.diff(file.times), file.poses[0, :3, 3].tolist()) == (1.5, [1.5, 0, -0.2])


@pytest.mark.parametrize("missing", ["", "nan", "-inf", "n/a", "#DIV/0!"])
def test_a_line_without_a_value_is_left_out_and_named(tmp_path, caplog, missing):
    file = read(tmp_path, table().replace("\n0.500000", f"\n{missing}"))
    assert np.isnan(file.poses[:, 0, 0]).nonzero()[0].tolist() == [1]
    assert "line 3" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table().replace("\n0.500000", "\nabout 0.5"), "line 3: 'about 0.5' is not a number"),
        (table().replace("\n0.000000", "\nstart"), "line 2: 'start' is not a number"),
        (table(separator=";").replace("\n0.500000", "\n1,500"), "one decimal mark"),
        (table() + "6,1,2\n", "line 12: 3 cells"),
        (table(NAMES[:7], range(7)), "line 2: .* not a unit quaternion"),
        (table(None, range(5)), "has 5 columns"),
        ("1 0 0 0 0 2 0 0 0 0 1 0\n", "line 1: .*rigid"),
        (",".join(NAMES), "no rows"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(HippocamError, match=cause):
        read(tmp_path, text)
