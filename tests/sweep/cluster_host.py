"""Runs a head and two worker nodes until its input ends. A line of input kills one worker node."""

import json
import os
import sys

from ray.cluster_utils import Cluster

# The loss of a node is noticed in seconds, and still not mistaken on a busy machine.
HEALTH_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}

cluster = Cluster()
cluster.add_node(
    num_cpus=0,
    resources={"TPU": 0},
    include_dashboard=True,
    dashboard_host="127.0.0.1",
    _system_config=HEALTH_CHECKS,
)
workers = [cluster.add_node(num_cpus=1, resources={"TPU": 0}) for _ in range(2)]
print(json.dumps({"address": cluster.address, "dashboard": f"http://{cluster.webui_url}"}), flush=True)
for _ in sys.stdin:
    cluster.remove_node(workers.pop(), allow_graceful=False)
    print("killed", flush=True)
os._exit(0)  # the end of the namespace ends the nodes
