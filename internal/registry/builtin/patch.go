package builtin

import (
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Patch is a JSON patch, limited as Ironic limits it.
type Patch []PatchOp

// PatchOp is one step of a patch.
type PatchOp struct {
	Op    string
	Path  string
	Value any
}

// Apply changes a document, whose fields say what may be changed.
func (p Patch) Apply(doc jsondoc.Object, fields map[string]node.Field) error {
	for _, op := range p {
		path := jsondoc.ParsePointer(op.Path)
		field, known := fields[path[0]]
		if !known {
			return fault.Invalid.Errorf("cannot patch %.255s: there is no such field", op.Path)
		}
		if !field.Writable {
			return fault.Invalid.Errorf("cannot patch %.255s: it is read-only", op.Path)
		}
		if _, exists := path.Get(doc); !exists && op.Op != "add" {
			return fault.Invalid.Errorf("cannot %s %.255s: it does not exist", op.Op, op.Path)
		}
		var err error
		switch op.Op {
		case "add":
			err = path.Add(doc, jsondoc.Clone(op.Value))
		case "replace":
			err = path.Set(doc, jsondoc.Clone(op.Value))
		default:
			path.Remove(doc)
		}
		if err != nil {
			return fault.Invalid.Wrap(err)
		}
	}
	return nil
}
