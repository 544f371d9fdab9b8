import numpy as np
import pytest
from scipy.special import expit

from worldchat.measures.chance import probability_of


@pytest.mark.filterwarnings("error")
def test_any_log_odds_give_a_probability():
    log_odds = np.array([-1e4, -30, -1, 0, 2.5, 1e4])
    assert probability_of(log_odds) == pytest.approx(expit(log_odds), rel=1e-12, abs=0)
