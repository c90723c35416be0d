# Puts a node in maintenance when a disk or memory has gone since its last accepted inventory.
package muster.drift

maintenance contains change.summary if {
	some change in input.changes
	change.lost
	change.part in {"disk", "memory"}
}
