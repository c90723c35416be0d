package processing

import (
	"context"
	"slices"

	"muster/internal/platform/jsondoc"
	"muster/policies"
)

// ownedEffects returns what policies may have set on a node, oldest first. It may include an
// effect that never reached the node. That is harmless, as only a value that is found is undone.
func ownedEffects(ctx context.Context, db Store, nodeUUID string) (owned []policies.Effect, err error) {
	stored, err := db.OwnedEffects(ctx, nodeUUID)
	if err != nil {
		return nil, err
	}
	for _, document := range stored {
		var ofRun []policies.Effect
		if err := jsondoc.Decode(document, &ofRun); err != nil {
			return nil, err
		}
		// What a run asked for again is on the node only once.
		owned = slices.DeleteFunc(owned, func(earlier policies.Effect) bool {
			return slices.ContainsFunc(ofRun, func(later policies.Effect) bool { return writesTheSame(earlier, later) })
		})
		owned = append(owned, ofRun...)
	}
	return owned, nil
}

func writesTheSame(a, b policies.Effect) bool {
	if a.Kind != b.Kind || a.Key != b.Key || a.Undo == nil || b.Undo == nil {
		return false
	}
	return a.Undo.Digest == b.Undo.Digest
}
