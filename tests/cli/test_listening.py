import json

import numpy as np
import pytest

from tests.listening.material import QUALITY, items_in
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.listening.archive import open_test
from workbench.listening.sitting import begin, results_folder


def test_from_folders_to_a_report(tmp_path, capsys):
    path = tmp_path / "new" / "t.listening"
    build = ["test", "build", str(items_in(tmp_path / "items")), "--out", str(path)]
    assert main(build) == 0
    assert "voice, good: +6.0 dB, moved 37 samples earlier" in capsys.readouterr().err
    assert main(build) == 2 and "--overwrite" in capsys.readouterr().err
    assert main([*build, "--overwrite", "--without", "anchor35"]) == 0
    test = finish(open_test(path))
    folder, sittings = results_folder(test), []
    for bias in (0, -2, -7, -30):
        sittings.append(begin(test, "=Ann", folder))
        for sheet in sittings[-1].sheets:
            sheet.scores, sheet.done = [QUALITY[name] + bias for name in sheet.order], True
        sittings[-1].save()
    table = str(tmp_path / "all.csv")
    assert main(["test", "report", str(folder), "--csv", table]) == 0
    assert "3 of 4 listeners count" in capsys.readouterr().out
    for results in ([str(folder)], [table], [table, str(sittings[0].path)]):
        assert main(["test", "report", *results, "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        assert report["excluded"] == [sittings[3].listener]
        assert list(report["conditions"]) == ["reference", "good", "fair", "anchor70"]
        good = report["conditions"]["good"]
        assert (good["n"], good["mean"], good["median"]) == (6, 72, 73)
        assert np.mean([good["ci_low"], good["ci_high"]]) == pytest.approx(72)
    for wrong in (path, tmp_path / "absent.csv", tmp_path / "items"):
        assert main(["test", "report", str(wrong)]) == 2
    assert main(["test", "report", table, "--csv", table, "--overwrite"]) == 2
