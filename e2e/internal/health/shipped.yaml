# The operands that do not follow the conventions, in the form of a rules file's `operands`.

# Rook. HEALTH_WARN is how Ceph looks while any node is away, and while it recovers afterwards.
- kind: CephCluster.ceph.rook.io
  healthy: self.status.phase in ["Ready", "Connected"]
  failed: self.status.?ceph.health.orValue("") == "HEALTH_ERR" || self.status.phase == "Failure"
  message: >-
    self.status.?phase.orValue("no phase") + ", " + self.status.?ceph.health.orValue("health unknown") + ": " +
    ([self.status.?message.orValue("")] +
    self.status.?ceph.details.orValue({}).map(check, check + " (" + self.status.ceph.details[check].message + ")").sort()).join("; ")
  since: self.status.ceph.lastChanged
  # Each OSD may wait ten minutes until it is safe to stop, and the condition keeps its time through all of them.
  grace: 2h
  remedy: run `ceph health detail` in the toolbox, and mend what it names; stop no OSD by hand while data is degraded
- &pool
  kind: CephBlockPool.ceph.rook.io
  healthy: self.status.phase in ["Ready", "Connected"]
  failed: self.status.phase in ["Failure", "ReconcileFailed"]
  message: '"phase " + self.status.phase'
  grace: 2h
- <<: *pool
  kind: CephFilesystem.ceph.rook.io
- <<: *pool
  kind: CephObjectStore.ceph.rook.io

# OpenShift Data Foundation. A StorageCluster is Error whenever one pass of its operator fails, so only its conditions count.
- kind: StorageCluster.ocs.openshift.io
  healthy: self.status.phase in ["Ready", "Ignored"]
  failed: self.status.conditions.exists(c, c.type == "Degraded" && c.status == "True")
  grace: 2h
- kind: NooBaa.noobaa.io
  healthy: self.status.phase == "Ready"
  failed: self.status.phase == "Rejected"

# Virtualization. All of these are Degraded while a rollout lacks a pod, so none counts as failed before its grace is over.
- kind: KubeVirt.kubevirt.io
  healthy: >-
    self.status.?observedDeploymentID.orValue("") == self.status.?targetDeploymentID.orValue("") &&
    self.status.?observedKubeVirtVersion.orValue("") == self.status.?targetKubeVirtVersion.orValue("") &&
    !self.status.?conditions.orValue([]).exists(c, c.type == "Degraded" && c.status == "True" || c.type == "Available" && c.status == "False")
  failed: self.status.conditions.exists(c, c.type == "Synchronized" && c.status == "False")
  message: >-
    self.status.?observedDeploymentID.orValue("") == self.status.?targetDeploymentID.orValue("") &&
    self.status.?observedKubeVirtVersion.orValue("") == self.status.?targetKubeVirtVersion.orValue("") ? "" :
    "has not finished rolling out " + self.status.targetKubeVirtVersion + ", from " + self.status.?observedKubeVirtVersion.orValue("nothing")
- &lifecycle
  kind: HyperConverged.hco.kubevirt.io
  healthy: >-
    self.status.conditions.all(c,
    c.type in ["Available", "ReconcileComplete"] ? c.status != "False" : !(c.type in ["Degraded", "Progressing"] && c.status == "True"))
  grace: 1h
- <<: *lifecycle
  kind: CDI.cdi.kubevirt.io
- <<: *lifecycle
  kind: NetworkAddonsConfig.networkaddonsoperator.network.kubevirt.io
- <<: *lifecycle
  kind: SSP.ssp.kubevirt.io
