import runpy
from pathlib import Path

import pytest
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "density_against_alpha.py"


def test_the_example_finds_both_phases(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    picture = tmp_path / "density.png"
    flags = ["--side", "128", "--boards", "2", "--generations", "2000"]
    monkeypatch.setattr("sys.argv", [str(EXAMPLE), str(picture), *flags])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    densities = dict(line.split(",") for line in capsys.readouterr().out.split())
    assert float(densities["0.50"]) == pytest.approx(0.387, abs=0.02)
    assert float(densities["0.95"]) == pytest.approx(0.03, abs=0.015)
    with Image.open(picture) as image:
        assert image.format == "PNG"
