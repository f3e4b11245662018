import csv
import errno
import io

import pandas as pd
import pytest

from fewfit.io.output import atomic_write, csv_text, refuse_overwrite


def test_the_old_file_stays_whole_until_the_new_one_is(tmp_path):
    (path := tmp_path / "out").write_text("old")
    path.chmod(0o600)
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ("new", 0o600, [path])


def test_a_full_disk_leaves_the_old_file_and_names_it(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match=r"No space.*out"), atomic_write(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_input_is_not_overwritten_under_any_name(tmp_path):
    (data := tmp_path / "scans" / "a.csv").parent.mkdir()
    data.write_text("data")
    (tmp_path / "link.csv").symlink_to(data)
    for output, source in ((tmp_path / "link.csv", data), (data, data.parent)):
        with pytest.raises(ValueError, match="overwrite the input"):
            refuse_overwrite(output, [None, source])
    refuse_overwrite(data.with_name("new.csv"), [data])


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    ids = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "a;=1", "a\r=1", "-5", "A-1", None]
    header, *body = csv.reader(io.StringIO(csv_text(pd.DataFrame({"id": ids, "=y": -1.5}))))
    assert header == ["id", "'=y"] and {row[1] for row in body} == {"-1.5"}
    assert [row[0] for row in body] == [
        "'=1+1",
        "'+A1",
        "'-2+3",
        "'@SUM(A1)",
        "' =1",
        "a;'=1",
        "a\n'=1",
        "-5",
        "A-1",
        "",
    ]
