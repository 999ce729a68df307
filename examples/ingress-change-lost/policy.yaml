apiVersion: hopcheck/v1
kind: GatePolicy
# Local clusters say nothing about a release. Remove this line once the nightly runs on real ones.
evidence: [simulated]
maxAge: 24h
required: [single-node, ingress-change-lost]
