import pytest
from scipy.stats import fisher_exact

from fewfit.validation.performance import RISK
from fewfit.workflow.validating.assessment import Stated, _most_beside


@pytest.mark.parametrize("n", [1, 7, 60])
@pytest.mark.parametrize(("missed", "n_tested"), [(0, 5), (0, 200), (3, 24), (50, 100), (9, 9)])
def test_the_limit_on_an_error_rate_is_that_of_fishers_test(missed, n_tested, n):
    tables = ([[count, n - count], [missed, n_tested - missed]] for count in range(1, n + 1))
    most = sum(fisher_exact(table, "greater").pvalue > RISK for table in tables)
    assert _most_beside(Stated(missed / n_tested, n_tested), n) == pytest.approx(most / n, abs=1e-9)
