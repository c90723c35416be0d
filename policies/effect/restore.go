package effect

import (
	"slices"

	"muster/internal/platform/jsondoc"
)

// Restore puts back the undone effects that this run has no say in. Call it before Apply.
//
// A ramdisk and a BMC each tell things that the other does not. So an effect belongs to the source
// that last asked for it, and a run of the other source leaves it, unless it asks for the same key.
// With keepProperties, every effect on the node's properties stays too.
func (d *Draft) Restore(requests []Request, keepProperties bool) {
	for _, e := range slices.Backward(d.undone) {
		again := d.requestFor(e)
		stays := e.Undo.FromBMC != d.fromBMC || keepProperties && again.ChangesProperties()
		if !stays || slices.ContainsFunc(requests, again.isReplacedBy) {
			continue
		}
		first := len(d.owned)
		if err := d.Apply(again); err != nil {
			continue // Its place has gone, as when a parent key that another effect had set was undone.
		}
		for _, restored := range d.owned[first:] {
			restored.Undo.FromBMC = e.Undo.FromBMC
		}
	}
}

// requestFor returns the request that makes an undone effect again. The value comes from the node, as the effect's may be masked.
func (d *Draft) requestFor(e Effect) Request {
	r := Request{Origin: e.Origin, Kind: e.Kind, Key: e.Key}
	if e.Kind != Append {
		found := d.start.read(e.Kind, e.Key)
		r.Value = found.Value
		r.Remove = !found.Present
		return r
	}
	if list, index := d.findAppended(d.start, e); index >= 0 {
		r.Value = list[index]
	}
	return r
}

func (r Request) isReplacedBy(other Request) bool {
	if r.Kind != other.Kind {
		return false
	}
	if r.Kind != Attribute && r.Kind != Append {
		return r.Key == other.Key
	}
	samePath := slices.Equal(jsondoc.ParsePointer(r.Key), jsondoc.ParsePointer(other.Key))
	return samePath && (r.Kind == Attribute || jsondoc.Equal(r.Value, other.Value))
}
