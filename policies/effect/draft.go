package effect

import (
	"fmt"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/run"
)

// neverUndone are the fields without which a node cannot be reached or recognised.
var neverUndone = []string{"driver", "driver_info", "name", "maintenance"}

// secretFields are the fields whose secrets the APIs mask.
var secretFields = []string{"driver_info", "instance_info", "driver_internal_info"}

// Draft is a working copy of a node. NewDraft undoes the last run's effects on it, Restore puts back
// those that this run has no say in, Apply makes this run's changes, and Finish returns the result.
type Draft struct {
	original node.Node
	fromBMC  bool  // the source of this run
	start    state // as the run found it
	state          // as it is now

	undone   []Effect          // by NewDraft
	kept     []Effect          // appends from earlier runs that stay
	owned    []Effect          // this run's, for the next run to undo
	appended []jsondoc.Pointer // the lists that this run appended to
}

// NewDraft undoes the owned effects, last first, except where someone has changed the value since.
func NewDraft(n node.Node, owned []Effect, source run.Source) *Draft {
	d := &Draft{original: n, fromBMC: source == run.FromBMC, start: state{doc: n.Document()}, state: state{doc: n.Document()}}
	for _, e := range slices.Backward(owned) {
		switch {
		case e.Undo == nil: // nothing to undo
		case e.Undo.Kept:
			d.kept = append(d.kept, e)
		default:
			if d.undo(e) {
				d.undone = append(d.undone, e)
			}
		}
	}
	return d
}

// Masked returns the node's document as it stands, without secrets.
func (d *Draft) Masked() jsondoc.Object {
	doc := jsondoc.CloneObject(d.doc)
	for _, field := range secretFields {
		doc[field] = secret.Mask(doc[field])
	}
	return doc
}

func (d *Draft) digest(value any) string { return digest(d.original.UUID, value) }

// undo reverses an effect, and reports whether it could.
func (d *Draft) undo(e Effect) bool {
	if e.Kind == Append {
		return d.undoAppend(e)
	}
	if d.digest(d.read(e.Kind, e.Key)) != e.Undo.Digest {
		return false // someone has changed the value since
	}
	before := content{Present: e.Undo.Before != nil}
	if before.Present {
		if err := jsondoc.Decode(e.Undo.Before, &before.Value); err != nil {
			return false
		}
	}
	if err := d.write(e.Kind, e.Key, before); err != nil {
		return false
	}
	// The last key is gone now. Also remove the parents that the effect created.
	if e.Undo.Created > 1 {
		path := jsondoc.ParsePointer(e.Key)
		d.removeEmptyKeys(path[:len(path)-1], e.Undo.Created-1)
	}
	return true
}

func (d *Draft) undoAppend(e Effect) bool {
	list, index := d.findAppended(d.state, e)
	if index < 0 {
		return false
	}
	path := jsondoc.ParsePointer(e.Key)
	list = slices.Delete(list, index, index+1)
	if err := path.Set(d.doc, list); err != nil {
		return false
	}
	d.removeEmptyKeys(path, e.Undo.Created)
	return true
}

// findAppended returns the list that an owned append went to, and the item's last index in it or -1.
func (d *Draft) findAppended(in state, e Effect) ([]any, int) {
	list, _ := in.read(Attribute, e.Key).Value.([]any)
	for i, item := range slices.Backward(list) {
		if d.digest(item) == e.Undo.Digest {
			return list, i
		}
	}
	return list, -1
}

// Apply makes one change. After an error the draft is of no further use.
func (d *Draft) Apply(r Request) error {
	switch r.Kind {
	case Attribute, Append:
		return d.applyAtPath(r)
	case Trait:
		if !r.Remove {
			if err := node.ValidateTrait(r.Key); err != nil {
				return err
			}
		}
		r.Value = true
	}
	return d.set(r, 0)
}

func (d *Draft) applyAtPath(r Request) error {
	path, err := ParsePath(r.Key)
	if err != nil {
		return err
	}
	r.Key = path.String()
	r.Value = jsondoc.Clone(r.Value)
	r.Keep = r.Keep || slices.Contains(neverUndone, path[0])
	if slices.Contains(secretFields, path[0]) && holdsMask(r.Value) {
		return fmt.Errorf("%s would be set to the mask %s, copied from a secret that policies cannot read", path, secret.Masked)
	}
	created := d.countMissingKeys(path)
	if r.NeedsParent && created > 1 {
		return fmt.Errorf("cannot set %s: %s does not exist", path, path[:len(path)-1])
	}
	if r.Kind == Append {
		return d.append(r, path, created)
	}
	return d.set(r, created)
}

// set writes a value and records how to undo that. Created counts the keys of its path that are new.
func (d *Draft) set(r Request, created int) error {
	before := d.read(r.Kind, r.Key)
	if err := d.write(r.Kind, r.Key, content{Value: r.Value, Present: !r.Remove}); err != nil {
		return err
	}
	if r.Keep {
		return nil
	}
	// A secret that was overwritten is not stored, so it cannot be restored.
	wasSecret := before.Present && r.Kind != Trait && !jsondoc.Equal(before.Value, Masked(r.Key, before.Value))
	if wasSecret {
		return nil
	}
	undo := Undo{Digest: d.digest(d.read(r.Kind, r.Key)), Created: created}
	if before.Present {
		undo.Before = encode(before.Value)
	}
	d.recordOwned(r, undo)
	return nil
}

func (d *Draft) append(r Request, path jsondoc.Pointer, created int) error {
	current := d.read(Attribute, r.Key).Value
	list, isList := current.([]any)
	if !isList && current != nil {
		return fmt.Errorf("cannot append to %s: it is not a list", path)
	}
	undo := Undo{Digest: d.digest(r.Value), Created: created, Kept: r.Keep}
	present := slices.ContainsFunc(list, func(item any) bool { return jsondoc.Equal(item, r.Value) })
	repeated := slices.ContainsFunc(d.kept, func(e Effect) bool {
		return e.Rule == r.Origin.Rule && e.Key == r.Key && e.Undo.Digest == undo.Digest
	})
	if present && (r.Unique || repeated) {
		return nil
	}
	d.recordOwned(r, undo)
	d.appended = append(d.appended, path)
	return d.write(Attribute, r.Key, content{Value: append(list, r.Value), Present: true})
}

func (d *Draft) recordOwned(r Request, undo Undo) {
	undo.FromBMC = d.fromBMC
	e := r.Shown()
	e.Undo = &undo
	d.owned = append(d.owned, e)
}

// Finish returns the node, and the effects that its next run starts by undoing.
func (d *Draft) Finish() (node.Node, []Effect, error) {
	d.restoreOrder(d.start, d.appended)
	owned := d.owned
	for _, e := range slices.Backward(d.kept) {
		// A kept append is remembered for as long as its item stays in the list.
		_, indexBefore := d.findAppended(d.start, e)
		_, indexAfter := d.findAppended(d.state, e)
		stillListed := indexBefore >= 0 && indexAfter >= 0
		if stillListed && !slices.ContainsFunc(d.owned, e.sameAppend) {
			owned = append(owned, e)
		}
	}
	if jsondoc.Equal(d.doc, d.start.doc) {
		return d.original.Clone(), owned, nil
	}
	n, err := node.FromDocument(d.doc)
	return n, owned, err
}

func (e Effect) sameAppend(other Effect) bool {
	return other.Kind == Append && e.Rule == other.Rule && e.Key == other.Key && e.Undo.Digest == other.Undo.Digest
}

// Changed reports whether an applied request made the node differ from how the run found it.
func (d *Draft) Changed(r Request) bool {
	if r.Kind != Append {
		before := d.start.read(r.Kind, r.Key)
		after := d.read(r.Kind, r.Key)
		return before.Present != after.Present || !jsondoc.Equal(before.Value, after.Value)
	}
	e := Effect{Key: r.Key, Undo: &Undo{Digest: d.digest(r.Value)}}
	return d.countAppended(d.state, e) > d.countAppended(d.start, e)
}

// countAppended counts how often an append's item is in its list.
func (d *Draft) countAppended(in state, e Effect) (n int) {
	list, _ := in.read(Attribute, e.Key).Value.([]any)
	for _, item := range list {
		if d.digest(item) == e.Undo.Digest {
			n++
		}
	}
	return n
}

// Undone lists the last run's effects that are gone, and that no request has taken the place of.
func (d *Draft) Undone(requests []Request) []Effect {
	var gone []Effect
	for _, e := range slices.Backward(d.undone) {
		var isGone bool
		if e.Kind == Append {
			isGone = d.countAppended(d.state, e) < d.countAppended(d.start, e)
		} else {
			replaced := slices.ContainsFunc(requests, func(r Request) bool { return r.Kind == e.Kind && r.Key == e.Key })
			isGone = !replaced && d.Changed(Request{Kind: e.Kind, Key: e.Key})
		}
		if isGone {
			e.Undo = nil
			gone = append(gone, e)
		}
	}
	return gone
}
