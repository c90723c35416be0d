package builtin

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/importers/nodefile"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// ImportOptions say how far an import may go.
type ImportOptions struct {
	Update bool `json:"update"`  // write the file's values to nodes that exist
	DryRun bool `json:"dry_run"` // change nothing
}

// ImportAction is what an import did with a node.
type ImportAction string

// The actions.
const (
	Added     ImportAction = "added"
	Updated   ImportAction = "updated"
	Unchanged ImportAction = "unchanged"
)

// Imported is the outcome for one node of a file.
type Imported struct {
	Where    string        `json:"where"`
	UUID     string        `json:"uuid"` // empty for a node that a dry run would add
	Name     string        `json:"name"`
	Action   ImportAction  `json:"action"`
	Updated  []string      `json:"updated,omitempty"` // the names of the values, never the values
	Warnings []string      `json:"warnings,omitempty"`
	Changes  []FieldChange `json:"changes,omitempty"` // only in a dry run
}

// batchSize is how many nodes and ports one transaction of an import takes. On SQLite every other writer waits for it.
const batchSize = 500

// Import enrols the nodes of a file. If any row is at fault it writes nothing, and its fault.Invalid has a line for each.
//
// A file of one batch is one transaction. A larger one is first tried batch by batch, each rolled back, and
// then written batch by batch. If that stops half-way, the same import finds the earlier rows unchanged and adds the rest.
func (r *Registry) Import(ctx context.Context, entries []nodefile.Entry, options ImportOptions) ([]Imported, error) {
	byBMC, err := r.nodesByBMC(ctx, entries)
	if err != nil {
		return nil, err
	}
	batches := inBatches(entries)
	if options.DryRun {
		preview := newImporter(options, byBMC)
		preview.listsChanges = true
		return r.tryImport(ctx, preview, batches)
	}
	if len(batches) > 1 {
		trial := newImporter(ImportOptions{Update: options.Update, DryRun: true}, byBMC)
		if _, err := r.tryImport(ctx, trial, batches); err != nil {
			return nil, err
		}
	}
	return r.writeImport(ctx, newImporter(options, byBMC), batches)
}

func inBatches(entries []nodefile.Entry) (batches [][]nodefile.Entry) {
	start := 0
	size := 0
	for i, entry := range entries {
		size += 1 + len(entry.Ports)
		if size >= batchSize || i == len(entries)-1 {
			batches = append(batches, entries[start:i+1])
			start = i + 1
			size = 0
		}
	}
	return batches
}

// tryImport goes through every batch, to name all the rows at fault.
func (r *Registry) tryImport(ctx context.Context, m *importer, batches [][]nodefile.Entry) ([]Imported, error) {
	var all []Imported
	var problems nodefile.Problems
	for _, batch := range batches {
		results, bad, err := r.importBatch(ctx, m, batch)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
		problems = append(problems, bad...)
	}
	return all, problems.Err()
}

func (r *Registry) writeImport(ctx context.Context, m *importer, batches [][]nodefile.Entry) ([]Imported, error) {
	var all []Imported
	for _, batch := range batches {
		results, bad, err := r.importBatch(ctx, m, batch)
		err = cmp.Or(err, bad.Err())
		if err != nil && len(all) > 0 {
			return nil, stoppedAt(batch[0].Where, err)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

// stoppedAt is the error of an import that is partly written. It is never fault.Invalid, which means that nothing was.
func stoppedAt(where string, cause error) error {
	kind := fault.KindOf(cause)
	if kind == fault.Invalid {
		kind = fault.Conflict // The row passed its trial, so a node has changed since.
	}
	return kind.Errorf("the import stopped at %s; everything before that is imported, and importing the file again does the rest: %w", where, cause)
}

var errRollBack = errors.New("roll back")

// importBatch imports rows in one transaction. It is rolled back in a dry run, and if any row is at fault.
func (r *Registry) importBatch(ctx context.Context, m *importer, batch []nodefile.Entry) (results []Imported, bad nodefile.Problems, err error) {
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		m.Registry = &Registry{Store: tx}
		results = make([]Imported, len(batch))
		bad = nil
		for i, entry := range batch {
			var err error
			results[i], err = m.add(ctx, entry)
			kind := fault.KindOf(err)
			rowIsAtFault := kind == fault.Invalid || kind == fault.Conflict
			if err != nil && !rowIsAtFault {
				return err
			}
			bad.Add(entry.Where, err)
		}
		if len(bad) > 0 || m.options.DryRun {
			return errRollBack
		}
		return nil
	})
	if errors.Is(err, errRollBack) {
		err = nil
	}
	return results, bad, err
}
