package export

import (
	"reflect"
	"strings"

	"muster/internal/platform/fault"
)

// Table is one form of export.
type Table struct {
	Name string
	// Columns are the keys that a row may have. A row lacks those whose value is not known.
	Columns []string

	needs []need
	rows  func(*writer, server) []any
}

// tables has NetBox's in the order of their import.
var tables = []Table{
	newTable("servers", (*writer).servers),
	newTable("parts", (*writer).parts),
	newTable("cables", (*writer).ownCables),
	netBoxTable("manufacturers", (*writer).manufacturers),
	netBoxTable("device-types", (*writer).deviceTypes, needHeight),
	netBoxTable("devices", (*writer).devices, needSite, needRole),
	netBoxTable("interfaces", (*writer).interfaces),
	netBoxTable("mac-addresses", (*writer).macAddresses),
	netBoxTable("inventory-items", (*writer).inventoryItems),
	netBoxTable("module-types", (*writer).moduleTypes),
	netBoxTable("module-bays", (*writer).moduleBays),
	netBoxTable("modules", (*writer).modules),
	netBoxTable("cables", (*writer).netBoxCables),
}

const netBoxPrefix = "netbox-"

// IsForNetBox reports whether the table is in a form of NetBox's bulk import.
func (t Table) IsForNetBox() bool { return strings.HasPrefix(t.Name, netBoxPrefix) }

// TableNames lists the tables.
func TableNames() []string {
	all := make([]string, len(tables))
	for i, t := range tables {
		all[i] = t.Name
	}
	return all
}

// TableNamed returns one table.
func TableNamed(name string) (Table, error) {
	for _, t := range tables {
		if t.Name == name {
			return t, nil
		}
	}
	return Table{}, fault.Invalid.Errorf("there is no table %.60q; use one of %s", name, strings.Join(TableNames(), ", "))
}

// newTable takes the columns from the JSON names of a row's fields.
func newTable[Row any](name string, rowsOf func(*writer, server) []Row) Table {
	t := Table{Name: name}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Row]()) {
		if column, _, _ := strings.Cut(field.Tag.Get("json"), ","); column != "" {
			t.Columns = append(t.Columns, column)
		}
	}
	t.rows = func(w *writer, s server) (rows []any) {
		for _, row := range rowsOf(w, s) {
			rows = append(rows, row)
		}
		return rows
	}
	return t
}

// netBoxTable leaves out the same nodes from each table, so that none refers to a device that another lacks.
func netBoxTable[Row any](name string, rowsOf func(*writer, server) []Row, needs ...need) Table {
	t := newTable(netBoxPrefix+name, func(w *writer, s server) []Row {
		if !w.isDevice(s) {
			return nil
		}
		return rowsOf(w, s)
	})
	t.needs = needs
	return t
}
