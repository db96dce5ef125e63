import numpy as np
import pytest
import scipy.stats

from workbench.core.comparing.significance import t_test, wilcoxon


@pytest.mark.parametrize("count", [2, 7, 14, 20, 50, 51, 200])
@pytest.mark.parametrize("kind", ["untied", "tied", "one zero"])
def test_p_values_equal_scipys(count, kind):
    differences = np.random.default_rng(count).normal(1, 3, count)
    if kind == "tied":
        differences = differences.round()
    differences[0] *= kind != "one zero"
    assert wilcoxon(differences) == pytest.approx(scipy.stats.wilcoxon(differences).pvalue)
    assert t_test(differences) == pytest.approx(scipy.stats.ttest_1samp(differences, 0).pvalue)
