package policyset

import (
	"context"
	"errors"
	"time"

	"muster/internal/platform/fault"
)

// Status says which revision is in force, and whether the source has a problem.
type Status struct {
	Source     string    `json:"source"`
	Revision   string    `json:"revision"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	CheckedAt  time.Time `json:"checked_at,omitzero"`
	Policies   []string  `json:"policies"`
	// Expectations names the orders and cabling plans.
	Expectations []string `json:"expectations,omitempty"`
	Notices      []string `json:"notices,omitempty"`
	Rules        int      `json:"rules"`
	// InspectionRules counts those of Ironic's dialect, from the API and from the source.
	InspectionRules int `json:"inspection_rules,omitempty"`

	RefusedRevision string `json:"refused_revision,omitempty"`
	Error           string `json:"error,omitempty"` // why it was refused, or why the source cannot be read
}

// Status reports on the policies.
func (e *Engine) Status(ctx context.Context) (Status, error) {
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Source:     state.Source,
		Revision:   state.Revision,
		Error:      state.Error,
		Policies:   []string{},
		AcceptedAt: state.AcceptedAt.Time(),
		CheckedAt:  state.CheckedAt.Time(),
	}
	if state.Error != "" {
		status.RefusedRevision = state.Seen
	}
	set, err := e.compiled(ctx, state)
	if errors.Is(err, fault.Invalid) {
		status.Error = err.Error()
		return status, nil
	}
	if err != nil {
		return Status{}, err
	}
	status.Policies = set.Policies
	status.Expectations = set.ExpectationFiles
	status.Notices = set.Notices
	status.Rules = set.Rules()
	status.InspectionRules = set.IronicRules
	return status, nil
}
