apiVersion: hopcheck/v1
kind: GatePolicy
# The built-in matrix runs on local clusters, which shows that the scenarios and checks work and
# says nothing about a release. To gate a release, run it on real clusters and remove this line.
evidence: [simulated]
maxAge: 24h
required: [nightly-*]
