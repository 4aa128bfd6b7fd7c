"""An estimator for w2lab: the transport cost of the entropic plan, without its entropy."""

import json
import sys

import numpy as np
import ot

for line in sys.stdin:
    request: dict[str, str] = json.loads(line)
    cost: np.ndarray = ot.dist(np.load(request["x"]), np.load(request["y"]))
    epsilon: float = 2 * float(request["lambda"])
    plan, log = ot.sinkhorn([], [], cost, epsilon, stopThr=1e-7, log=True)
    print(json.dumps({"value": np.sum(plan * cost), "potential": (epsilon * np.log(log["u"])).tolist()}), flush=True)
