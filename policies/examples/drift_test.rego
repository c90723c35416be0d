package muster.drift_test

import data.muster.drift

test_lost_disks_and_memory_need_a_look if {
	drift.maintenance == {"disk S4EV removed", "memory 256 → 224 GiB"} with input.changes as [
		{"part": "disk", "lost": true, "summary": "disk S4EV removed"},
		{"part": "memory", "lost": true, "summary": "memory 256 → 224 GiB"},
	]
}

test_other_changes_do_not if {
	count(drift.maintenance) == 0 with input.changes as [
		{"part": "memory", "lost": false, "summary": "memory 256 → 512 GiB"},
		{"part": "firmware", "lost": false, "summary": "BIOS 2.1 → 2.4"},
		{"part": "nic", "lost": true, "summary": "NIC eno2 removed"},
	]
}
