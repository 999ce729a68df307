package platform

// These kinds name what only the rosa program can show. A machine pool's namespace is its cluster.
const (
	ROSACluster     = "ROSACluster"
	ROSAMachinePool = "ROSAMachinePool"
)
