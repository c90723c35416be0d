package roles

import (
	"muster/api/native"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
)

// verdictFeature has the report and acceptances. Its workers judge stored hardware again when expectations change.
func verdictFeature(p *Parts, roles Set) (feature, error) {
	f := feature{introspection: native.Report{Service: report.Service{Verdicts: p.Verdicts}, Spool: p.Spool}.Routes()}
	if roles.Worker {
		f.background = verdicts.Watcher{Service: p.Verdicts, Period: p.choice.rejudgePeriod, Changed: p.Policies.Changed(), Log: p.Log}.Run
	}
	return f, nil
}
