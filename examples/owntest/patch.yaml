apiVersion: hopcheck/v1
description: A quick hop for the team's own test.
cluster: {topology: single-node}
from: 4.16.20
path: [4.16.21]
workloads: {skip: true}
