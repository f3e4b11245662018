import json

import pytest
from PIL import Image

from fewfit.cli.simulate import simulate


def test_the_default_table_sets_the_published_figures_beside_its_own(capsys):
    simulate(sets=200)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert len([row for row in rows if row[2:3] in (["PCR"], ["corrected"])]) == 16
    assert {"1.4555", "1.3959"} < set(next(row for row in rows if row[:3] == ["500", "9", "PCR"]))
    assert next(row for row in rows if row[:3] == ["500", "2", "corrected"])[4] == "inf"


def test_other_parameters_are_not_compared_with_the_published_ones(capsys):
    simulate(n=[9], d=[500, 1e9], theta=2.0, sets=2000, json=True)
    cells = json.loads(capsys.readouterr().out)
    assert [cell["published"] for cell in cells] == [None] * 6
    assert cells[-1]["d"] == 10**9
    assert cells[-1]["empirical"] == pytest.approx(0.1 * (1 + 1 / 7), rel=0.02)


def test_the_plot_is_written(tmp_path):
    simulate(n=[2], d=[50], sets=10, plot=tmp_path / "risk.png")
    with Image.open(tmp_path / "risk.png") as picture:
        assert picture.format == "PNG"


@pytest.mark.parametrize("options", [{"n": [-1]}, {"n": [0]}, {"d": [0.5]}, {"d": [float("inf")]}, {"sets": 0}])
def test_impossible_sizes_are_refused(options):
    with pytest.raises(ValueError, match="must be"):
        simulate(**options)
