"""What Leuski and Lavrenko (2006) report for BladeMistress. Those logs are not public: these are theirs."""

PARTIES = (3, 5, 7)

# Table 3: (square, span in seconds) to the AUC for each size of party.
DETECTION_AUC = {
    (4, 1800): (0.7929, 0.9049, 0.9443),
    (6, 1800): (0.7822, 0.8984, 0.9430),
    (8, 1800): (0.7672, 0.8863, 0.9428),
    (16, 1800): (0.7509, 0.8686, 0.9216),
    (40, 1800): (0.7064, 0.8342, 0.8751),
    (8, 180): (0.7597, 0.8708, 0.9099),
    (8, 600): (0.7634, 0.8839, 0.9396),
    (8, 18000): (0.7841, 0.8948, 0.9206),
}
# Table 4: span in seconds to the AUC for each size of party.
FORENSICS_AUC = {
    20: (0.6739, 0.6355, 0.6210),
    60: (0.6892, 0.6616, 0.6208),
    180: (0.6967, 0.6726, 0.6354),
    600: (0.6963, 0.6896, 0.6400),
    1800: (0.7158, 0.6923, 0.6371),
    5400: (0.727, 0.7077, 0.6629),
}
# The (square, span) that figures 2 and 3 draw.
ROC_SETTING = {"detection": (6, 600), "forensics": (None, 600)}
