package effect

import (
	"fmt"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// neverUndone are the fields without which a node cannot be reached or recognised.
var neverUndone = []string{"driver", "driver_info", "name", "maintenance"}

// secretFields are the fields whose secrets the APIs mask.
var secretFields = []string{"driver_info", "instance_info", "driver_internal_info"}

// Draft is a node on its way from its last run's effects to this run's.
type Draft struct {
	original node.Node
	start    state // as the run found it
	state

	undone   []Effect
	kept     []Effect // appends from earlier runs that stay
	owned    []Effect
	appended []jsondoc.Pointer
}

// NewDraft undoes the owned effects, last first, except where someone has changed the value since.
func NewDraft(n node.Node, owned []Effect) *Draft {
	d := &Draft{original: n, start: state{n.Document()}, state: state{n.Document()}}
	for _, e := range slices.Backward(owned) {
		switch {
		case e.Undo == nil:
		case e.Undo.Kept:
			d.kept = append(d.kept, e)
		case d.undo(e):
			d.undone = append(d.undone, e)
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

func (d *Draft) undo(e Effect) bool {
	if e.Kind == Append {
		path := jsondoc.ParsePointer(e.Key)
		list, at := d.find(d.state, e)
		if at < 0 || path.Set(d.doc, slices.Delete(list, at, at+1)) != nil {
			return false
		}
		d.prune(path, e.Undo.Created)
		return true
	}
	if d.digest(d.read(e.Kind, e.Key)) != e.Undo.Digest {
		return false
	}
	before := slot{Present: e.Undo.Before != nil}
	if before.Present && jsondoc.Decode(e.Undo.Before, &before.Value) != nil {
		return false
	}
	if d.write(e.Kind, e.Key, before) != nil {
		return false
	}
	if e.Undo.Created > 1 {
		path := jsondoc.ParsePointer(e.Key)
		d.prune(path[:len(path)-1], e.Undo.Created-1)
	}
	return true
}

// find returns the list that an owned append went to, and the item's last place in it or -1.
func (d *Draft) find(in state, e Effect) ([]any, int) {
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
	r.Key, r.Value = path.String(), jsondoc.Clone(r.Value)
	r.Keep = r.Keep || slices.Contains(neverUndone, path[0])
	if slices.Contains(secretFields, path[0]) && holdsMask(r.Value) {
		return fmt.Errorf("%s would be set to the mask %s, copied from a secret that policies cannot read", path, secret.Masked)
	}
	created := d.missing(path)
	if r.NeedsParent && created > 1 {
		return fmt.Errorf("cannot set %s: %s does not exist", path, path[:len(path)-1])
	}
	if r.Kind == Append {
		return d.append(r, path, created)
	}
	return d.set(r, created)
}

func (d *Draft) set(r Request, created int) error {
	before := d.read(r.Kind, r.Key)
	if err := d.write(r.Kind, r.Key, slot{r.Value, !r.Remove}); err != nil {
		return err
	}
	// A secret that was overwritten is not stored, so it cannot come back.
	if r.Keep || before.Present && r.Kind != Trait && !jsondoc.Equal(before.Value, Masked(r.Key, before.Value)) {
		return nil
	}
	undo := Undo{Digest: d.digest(d.read(r.Kind, r.Key)), Created: created}
	if before.Present {
		undo.Before = encode(before.Value)
	}
	d.own(r, undo)
	return nil
}

func (d *Draft) append(r Request, path jsondoc.Pointer, created int) error {
	held := d.read(Attribute, r.Key).Value
	list, isList := held.([]any)
	if !isList && held != nil {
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
	d.own(r, undo)
	d.appended = append(d.appended, path)
	return d.write(Attribute, r.Key, slot{append(list, r.Value), true})
}

func (d *Draft) own(r Request, undo Undo) {
	e := r.Shown()
	e.Undo = &undo
	d.owned = append(d.owned, e)
}

// Finish returns the node, and the effects that its next run starts by undoing.
func (d *Draft) Finish() (node.Node, []Effect, error) {
	d.keepOrder(d.start, d.appended)
	owned := d.owned
	for _, e := range slices.Backward(d.kept) {
		_, was := d.find(d.start, e)
		if _, is := d.find(d.state, e); was >= 0 && is >= 0 && !slices.ContainsFunc(d.owned, e.sameAppend) {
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

// Changed reports whether an applied request left the node other than the run found it.
func (d *Draft) Changed(r Request) bool {
	if r.Kind != Append {
		was, is := d.start.read(r.Kind, r.Key), d.read(r.Kind, r.Key)
		return was.Present != is.Present || !jsondoc.Equal(was.Value, is.Value)
	}
	e := Effect{Key: r.Key, Undo: &Undo{Digest: d.digest(r.Value)}}
	return d.count(d.state, e) > d.count(d.start, e)
}

func (d *Draft) count(in state, e Effect) (n int) {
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
			isGone = d.count(d.state, e) < d.count(d.start, e)
		} else {
			isGone = d.Changed(Request{Kind: e.Kind, Key: e.Key}) &&
				!slices.ContainsFunc(requests, func(r Request) bool { return r.Kind == e.Kind && r.Key == e.Key })
		}
		if isGone {
			e.Undo = nil
			gone = append(gone, e)
		}
	}
	return gone
}
