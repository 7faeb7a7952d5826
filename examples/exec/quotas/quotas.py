"""Prints a ResourceQuota for each team."""

import json
import os
from pathlib import Path

values: dict[str, int] = json.loads(os.environ["HYDRANT_VALUES"])
for team in Path("../teams.txt").read_text().split():
    quota = {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "default", "namespace": team},
        "spec": {"hard": {"pods": values["pods"]}},
    }
    print(json.dumps(quota))
