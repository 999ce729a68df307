package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// operatorHistory is what a file of watch events shows of one operator.
type operatorHistory struct {
	converge.OperatorTarget
	// first and last are the versions that were installed.
	first, last string
	// asked is an extension's last version range.
	asked string
	// began is when its upgrade was asked for, or zero.
	began time.Time
	// unanswered is true if it has not moved since it was last asked to.
	unanswered bool
}

// operatorHistories lists the operators in a file of watch events, the one whose upgrade began last coming first.
// It gives none if no operator is upgraded, or if the cluster is: its operators may then move along with it.
func (r *Recording) operatorHistories() ([]*operatorHistory, error) {
	if r.header != nil || (!slices.Contains(r.kinds, "Subscription") && !slices.Contains(r.kinds, "ClusterExtension")) {
		return nil, nil
	}
	var histories []*operatorHistory
	var before *snapshot.Snapshot
	upgradesCluster := false
	err := r.eachOperatorChange(func(now *snapshot.Snapshot) bool {
		_, upgradesCluster = converge.Underway(now)
		histories = withNewOperators(histories, now)
		for _, history := range histories {
			history.observe(before, now)
		}
		before = now
		return !upgradesCluster
	})
	slices.SortStableFunc(histories, func(a, b *operatorHistory) int { return b.began.Compare(a.began) })
	if err != nil || upgradesCluster || len(histories) == 0 || histories[0].began.IsZero() {
		return nil, err
	}
	return histories, nil
}

// eachOperatorChange shows the starting state, and then the cluster after each line that can move an operator, until goOn is false.
func (r *Recording) eachOperatorChange(goOn func(*snapshot.Snapshot) bool) error {
	t, err := r.openTape()
	if err != nil {
		return err
	}
	defer t.close()
	telling := []string{"ClusterVersion", "Subscription", "InstallPlan", "ClusterServiceVersion", "ClusterExtension"}
	for {
		next, err := t.peek()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err := t.advance(); err != nil {
			return err
		}
		var object metav1.TypeMeta
		_ = json.Unmarshal(next.Object, &object) // Open has checked it
		shown := t.position == r.listed || (t.position > r.listed && slices.Contains(telling, object.Kind))
		if shown && !goOn(t.snapshot()) {
			return nil
		}
	}
}

func withNewOperators(histories []*operatorHistory, cluster *snapshot.Snapshot) []*operatorHistory {
	var present []converge.OperatorTarget
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](cluster) {
		if subscription.Spec != nil {
			present = append(present, converge.OperatorTarget{Namespace: subscription.Namespace, Package: subscription.Spec.Package})
		}
	}
	for _, extension := range snapshot.All[*platform.ClusterExtension](cluster) {
		spec := extension.Spec
		present = append(present,
			converge.OperatorTarget{Namespace: spec.Namespace, Package: spec.Source.Catalog.PackageName, Extension: true})
	}
	for _, operator := range present {
		same := func(known *operatorHistory) bool {
			return known.Namespace == operator.Namespace && known.Package == operator.Package
		}
		if !slices.ContainsFunc(histories, same) {
			histories = append(histories, &operatorHistory{OperatorTarget: operator})
		}
	}
	return histories
}

func (h *operatorHistory) observe(before, now *snapshot.Snapshot) {
	target := converge.Target{Operators: []converge.OperatorTarget{h.OperatorTarget}}
	if olm.Begun(before, now, target, h.Package) {
		h.began, h.unanswered = cmp.Or(h.began, now.Time()), true
	}
	installed := h.Installation(now)
	if installed.Version != "" && installed.Version != h.last {
		h.first = cmp.Or(h.first, installed.Version)
		h.last = installed.Version
		h.unanswered = false
	}
	if extension, isOne := now.Find(installed.Object).(*platform.ClusterExtension); isOne {
		h.asked = extension.Spec.Source.Catalog.Version
	}
}

// path goes to the version that the operator came to and then, if more was asked for, to whichever would have followed.
func (h *operatorHistory) path() (hops []scenario.Hop) {
	asked, err := release.Parse(strings.TrimSuffix(h.asked, ".x"))
	if err == nil {
		return []scenario.Hop{{Operator: h.Package, To: asked.String()}}
	}
	if h.last != h.first || h.Extension {
		hops = append(hops, scenario.Hop{Operator: h.Package, To: h.last})
	}
	if h.unanswered && !h.Extension {
		hops = append(hops, scenario.Hop{Operator: h.Package, To: scenario.NextVersion})
	}
	return hops
}

// OperatorScenario gives the operator and the hops of a file of watch events that shows an operator's upgrade, and not the cluster's.
func (r *Recording) OperatorScenario() (operators []scenario.Operator, path []scenario.Hop, err error) {
	histories, err := r.operatorHistories()
	if len(histories) == 0 {
		return nil, nil, err
	}
	upgraded := histories[0]
	operator := scenario.Operator{Package: upgraded.Package, Namespace: upgraded.Namespace, Extension: upgraded.Extension}
	// What hopcheck knows of a package's operands would ask for kinds that the file need not hold.
	operator.Converged = []scenario.Operand{}
	if upgraded.Extension {
		operator.StartingVersion = upgraded.first
	}
	// The approvals in the file were someone else's to give.
	for _, other := range histories[1:] {
		if !upgraded.Extension && other.Namespace == upgraded.Namespace {
			operator.AlsoUpgrade = append(operator.AlsoUpgrade, other.Package)
		}
	}
	return []scenario.Operator{operator}, upgraded.path(), nil
}

// Claim notes the operators that moved besides the one whose hop is judged.
func (p *eventPlayer) Claim(context.Context, string) (notes []string, err error) {
	histories, err := p.recording.operatorHistories()
	for i, other := range histories {
		if i > 0 && other.last != other.first {
			notes = append(notes, fmt.Sprintf("operator %s in namespace %s was upgraded too, from %s to %s",
				other.Package, other.Namespace, other.first, other.last))
		}
	}
	return notes, err
}

// operatorObserver takes an operator's hop from the file, and leaves every other to the Driver.
type operatorObserver struct {
	driver.Driver
	player *eventPlayer
}

func (o operatorObserver) Request(
	ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration,
) (converge.Target, error) {
	if hop.Operator == "" {
		return o.Driver.Request(ctx, hop, from, grace)
	}
	histories, err := o.player.recording.operatorHistories()
	if err != nil {
		return from, err
	}
	if len(histories) == 0 || histories[0].Package != hop.Operator {
		return from, usage.Errorf("%s shows no upgrade of operator %s", o.player.recording.Path, hop.Operator)
	}
	history := histories[0]
	installed := history.first
	if hop.To == scenario.NextVersion && history.unanswered {
		installed = history.last
	}
	target, err := olm.Aim(hop, from, installed)
	if err != nil {
		return from, err
	}
	return target, wait.Until(ctx, o.player, grace, func(cluster *snapshot.Snapshot) bool { return !cluster.Time().Before(history.began) })
}
