"""What the forecaster says about an event, with the steps that led there. Durations are in seconds."""

import numpy as np

EXPERTS = ("median", "paths", "case_trees", "process_trees", "ranked_paths")

ANSWER = np.dtype(
    [
        (name, "f4")
        for name in (
            "remaining_s",
            "lower_s",
            "upper_s",
            "p_done",
            "candidate",  # which of the event's candidate segments is predicted
            "wait_s",
            "raw_lower_s",  # the interval before calibration
            "raw_upper_s",
            "paths_lower_s",  # the interval of the paths alone
            "paths_upper_s",
            *EXPERTS,
        )
    ]
)
