package identifier

import "muster/internal/node/summary"

// Describe returns a node's summary with the machine's maker, model and serial. With onlyGaps it keeps those that the
// row has: the ramdisk's win over the BMC's.
func (m Machine) Describe(row summary.Row, onlyGaps bool) summary.Row {
	keep := func(field *string, found string) {
		if found != "" && (!onlyGaps || *field == "") {
			*field = found
		}
	}
	keep(&row.Maker, m.Maker)
	keep(&row.Model, m.Model)
	keep(&row.Serial, m.Serial)
	return row
}
