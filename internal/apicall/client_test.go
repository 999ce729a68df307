package apicall

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	routev1 "github.com/openshift/api/route/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

func TestClientsKnowThePlatformsTypes(t *testing.T) {
	g := NewWithT(t)
	client, err := New(&rest.Config{Host: "http://cluster.invalid"})
	g.Expect(err).NotTo(HaveOccurred())

	for _, object := range []runtime.Object{
		&configv1.ClusterVersion{}, &machinev1beta1.Machine{}, &mcfgv1.MachineConfigPool{}, &operatorv1.IngressController{},
		&routev1.Route{}, &hyperv1.NodePool{}, &olmv1.OperatorGroup{}, &olmv1alpha1.Subscription{},
	} {
		g.Expect(client.Once.GroupVersionKindFor(object)).NotTo(BeZero())
	}
}
