package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

type nodeRow struct {
	UUID           string   `db:"uuid"`
	Name           string   `db:"name"`
	Driver         string   `db:"driver"`
	ProvisionState string   `db:"provision_state"`
	PowerState     string   `db:"power_state"`
	Maintenance    bool     `db:"maintenance"`
	AutoDiscovered bool     `db:"auto_discovered"`
	Retired        bool     `db:"retired"`
	InstanceUUID   string   `db:"instance_uuid"`
	ChassisUUID    string   `db:"chassis_uuid"`
	ResourceClass  string   `db:"resource_class"`
	ConductorGroup string   `db:"conductor_group"`
	Owner          string   `db:"owner"`
	Lessee         string   `db:"lessee"`
	Shard          string   `db:"shard"`
	Description    string   `db:"description"`
	CreatedAt      run.Time `db:"created_at"`
	UpdatedAt      run.Time `db:"updated_at"`
	Document       string   `db:"document"`
	Secrets        string   `db:"secrets"`
}

// nodeColumns are those that a list may be filtered and sorted by.
var nodeColumns = func() []string {
	names, _ := columns(nodeRow{})
	return names[:slices.Index(names, "document")]
}()

type nodeSecrets struct {
	DriverInfo   jsondoc.Object `json:"driver_info,omitempty"`
	InstanceInfo any            `json:"instance_info,omitempty"`
}

func (s *Store) nodeToRow(n node.Node) (nodeRow, error) {
	secrets, err := s.seal(nodeSecrets{DriverInfo: n.DriverInfo, InstanceInfo: n.Other["instance_info"]})
	if err != nil {
		return nodeRow{}, err
	}
	row := filterColumnsOf(n)
	row.Secrets = secrets
	n.DriverInfo = nil
	n.Other = maps.Clone(n.Other)
	delete(n.Other, "instance_info")
	document, err := json.Marshal(n)
	row.Document = string(document)
	return row, err
}

// filterColumnsOf returns a node's row without its document and secrets.
func filterColumnsOf(n node.Node) nodeRow {
	return nodeRow{
		UUID: n.UUID, Name: n.Name, Driver: n.Driver,
		ProvisionState: string(n.ProvisionState), PowerState: string(n.PowerState),
		Maintenance: n.Maintenance, AutoDiscovered: n.AutoDiscovered, Retired: n.Other["retired"] == true,
		InstanceUUID: n.InstanceUUID, ChassisUUID: n.Text("chassis_uuid"), ResourceClass: n.Text("resource_class"),
		ConductorGroup: n.Text("conductor_group"), Owner: n.Text("owner"), Lessee: n.Text("lessee"),
		Shard: n.Text("shard"), Description: n.Text("description"),
		CreatedAt: run.At(n.CreatedAt), UpdatedAt: run.At(n.UpdatedAt),
	}
}

func (s *Store) nodeFromRow(row nodeRow) (node.Node, error) {
	n := node.Node{}.Clone()
	var secrets nodeSecrets
	if err := errors.Join(jsondoc.Decode([]byte(row.Document), &n), s.unseal(row.Secrets, &secrets)); err != nil {
		return n, err
	}
	maps.Copy(n.DriverInfo, secrets.DriverInfo)
	if secrets.InstanceInfo != nil {
		n.Other["instance_info"] = secrets.InstanceInfo
	}
	return n, nil
}

// AddNode stores a new node and returns it with its time of creation.
func (s *Store) AddNode(ctx context.Context, n node.Node) (node.Node, error) {
	n.CreatedAt = run.Now().Time()
	row, err := s.nodeToRow(n)
	if err != nil {
		return n, err
	}
	return n, s.Atomically(ctx, func(tx *Store) error {
		if err := tx.checkPowerOffMayBeDisabled(ctx, false, n); err != nil {
			return err
		}
		added, err := tx.insert(ctx, "nodes", row)
		if err != nil {
			return err
		}
		if added {
			tx.notes.addNode(n.UUID, n.Name, "node added")
			return tx.summariseNode(ctx, n)
		}
		if _, err := tx.Node(ctx, n.UUID); err == nil {
			return fault.Conflict.Errorf("a node with UUID %s already exists", n.UUID)
		}
		return nameTaken(n.Name)
	})
}

// checkPowerOffMayBeDisabled keeps a node from getting disable_power_off while a worker that ignores it may run.
func (s *Store) checkPowerOffMayBeDisabled(ctx context.Context, wasDisabled bool, n node.Node) error {
	if wasDisabled || !n.StaysOn() {
		return nil
	}
	complete, err := s.UpgradeComplete(ctx)
	if err != nil {
		return err
	}
	if !complete {
		return fault.Conflict.Errorf("disable_power_off must wait for `muster migrate --finalize`: a worker of the previous release would switch the machine off")
	}
	return nil
}

func nameTaken(name string) error {
	return fault.Conflict.Errorf("a node named %s already exists", name)
}

// Node finds a node by UUID or name. Its objects are all writable.
func (s *Store) Node(ctx context.Context, ident string) (node.Node, error) {
	return s.readNode(ctx, ident, "")
}

// LockNode is Node for a transaction that will change the node or its ports.
func (s *Store) LockNode(ctx context.Context, ident string) (node.Node, error) {
	return s.readNode(ctx, ident, s.forUpdate())
}

func (s *Store) readNode(ctx context.Context, ident, lock string) (node.Node, error) {
	condition, key := "name = ? AND name <> ''", ident
	if id, ok := node.ParseUUID(ident); ok {
		condition, key = "uuid = ?", id
	}
	var row nodeRow
	if err := s.get(ctx, &row, "SELECT document, secrets FROM nodes WHERE "+condition+lock, key); err != nil {
		return node.Node{}, missing(err, "node %.255s was not found", ident)
	}
	return s.nodeFromRow(row)
}

// UpdateNode lets change edit a node under its lock, and returns the result.
func (s *Store) UpdateNode(ctx context.Context, ident string, change func(*node.Node) error) (n node.Node, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		if n, err = tx.LockNode(ctx, ident); err != nil {
			return err
		}
		before := summary.Row{}.With(n)
		rowBefore := filterColumnsOf(n)
		noteChanges := tx.watchNode(n)
		wasDisabled := n.StaysOn()
		if err := change(&n); err != nil {
			return err
		}
		if err := tx.checkPowerOffMayBeDisabled(ctx, wasDisabled, n); err != nil {
			return err
		}
		n.UpdatedAt = run.Now().Time()
		row, err := tx.nodeToRow(n)
		if err != nil {
			return err
		}
		save := tx.updateLater
		if row.Name != rowBefore.Name {
			save = tx.update // The name may be taken.
		}
		err = save(ctx, "nodes", rowBefore, row)
		if errors.Is(err, fault.Conflict) {
			return nameTaken(n.Name)
		}
		if err != nil {
			return err
		}
		noteChanges(n)
		if before.With(n) == before {
			return nil
		}
		return tx.summariseNode(ctx, n)
	})
	return n, err
}

// watchNode returns a function that notes, for the audit trail, how the node has changed since.
func (s *Store) watchNode(n node.Node) func(changed node.Node) {
	if s.notes == nil {
		return func(node.Node) {}
	}
	before := audit.NodeFields(n)
	return func(changed node.Node) {
		if what := audit.Differences(before, audit.NodeFields(changed)); what != "" {
			s.notes.addNode(n.UUID, n.Name, what)
		}
	}
}

// DeleteNode removes a node with its ports and all that its inspections left.
func (s *Store) DeleteNode(ctx context.Context, uuid string) error {
	return s.Atomically(ctx, func(tx *Store) error {
		if err := tx.noteOn(ctx, uuid, "node deleted"); err != nil {
			return err
		}
		if err := tx.Forget(ctx, uuid); err != nil {
			return err
		}
		return tx.do(ctx, "DELETE FROM nodes WHERE uuid = ?", uuid)
	})
}

// NodesOf returns those of these nodes that exist, in no order.
func (s *Store) NodesOf(ctx context.Context, uuids []string) ([]node.Node, error) {
	rows, err := listIn[nodeRow](ctx, s, "SELECT document, secrets FROM nodes WHERE uuid IN ", uuids)
	if err != nil {
		return nil, err
	}
	return convert(rows, s.nodeFromRow)
}

// NodeFilter narrows a list of nodes. An empty field matches all.
type NodeFilter struct {
	Equal               map[string]any  // field → text or boolean
	IsSet               map[string]bool // field → whether it has a value
	DescriptionContains string
	Shards              []string
	Project             string // the owner or the lessee
	UUIDs               []string
}

// Nodes returns one page of the nodes that match.
func (s *Store) Nodes(ctx context.Context, filter NodeFilter, page Page) ([]node.Node, error) {
	var w where
	for _, column := range nodeColumns {
		if value, ok := filter.Equal[column]; ok {
			w.and(column+" = ?", value)
		}
		if isSet, ok := filter.IsSet[column]; ok {
			w.and("("+column+" <> '') = ?", isSet)
		}
	}
	if text := filter.DescriptionContains; text != "" {
		w.and("LOWER(description) LIKE LOWER(?) ESCAPE '!'", "%"+escapeLike.Replace(text)+"%")
	}
	if len(filter.Shards) > 0 {
		w.and("shard IN "+placeholders(len(filter.Shards)), asArgs(filter.Shards)...)
	}
	if len(filter.UUIDs) > 0 {
		w.and("uuid IN "+placeholders(len(filter.UUIDs)), asArgs(filter.UUIDs)...)
	}
	if filter.Project != "" {
		w.and("(owner = ? OR lessee = ?)", filter.Project, filter.Project)
	}
	var rows []nodeRow
	if err := s.page(ctx, &rows, "nodes", "document, secrets", nodeColumns, w, page); err != nil {
		return nil, err
	}
	return convert(rows, s.nodeFromRow)
}

var escapeLike = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")
