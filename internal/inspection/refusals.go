package inspection

import (
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/inspection/lookup"
	"muster/internal/run"
)

var refusedReports = promauto.NewCounter(prometheus.CounterOpts{
	Name: "muster_refused_reports_total", Help: "Ramdisk reports that no run took.",
})

func refuseFor(match lookup.Match, format string, args ...any) error {
	return lookup.Refuse([]string{match.UUID}, format, args...)
}

// recordRefusal keeps a refusal for the operator. Failing to do so changes nothing for the caller.
func (s *Service) recordRefusal(ctx context.Context, in incoming, refusal *lookup.Refusal) {
	entry := run.Refusal{
		Reason:       shortened(refusal.Reason),
		From:         in.from,
		MACs:         firstFew(in.ids.MACs),
		BMCAddresses: firstFew(in.ids.BMCAddresses),
		Nodes:        firstFew(refusal.Nodes),
	}
	if in.parsed != nil {
		entry.Serial = shortened(in.parsed.Inventory.SystemVendor.SerialNumber)
	}
	refusedReports.Inc()
	s.Log.Warn("report refused", "reason", entry.Reason, "from", in.from, "macs", entry.MACs)
	if err := s.Store.AddRefusal(ctx, entry, s.Config.Inspection.RefusedToKeep); err != nil {
		s.Log.Error("could not store a refusal", "error", err)
	}
}

// Anyone can send a report, so what is kept of a refused one is small.
const (
	maxRefusalText   = 1024
	maxRefusalValues = 16
)

func shortened(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxRefusalText)], "")
}

// firstFew never returns nil, which JSON would show as null.
func firstFew(values []string) []string {
	return append([]string{}, values[:min(len(values), maxRefusalValues)]...)
}
