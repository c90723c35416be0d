# Judges a machine's health, from the readings and test results in input.health.
#
# To change a limit, set it under checks.limits in a data file of your policy source. To add rules, write
# findings in another package under checks. To change these rules, copy this file there: it then replaces them.
package checks.health

default_limits := {
	# Percent of a flash drive's rated life.
	"worn_warn_percent": 80,
	"worn_fail_percent": 100,
	# For a delivery of new drives, set this to 100 or so. 0 turns it off.
	"new_drive_hours": 0,
	# The slowest link that is in order. 0 turns it off.
	"least_nic_mbps": 0,
	# How far each counter may grow during the tests.
	"corrected_memory_errors": 0,
	"corrected_pci_errors": 0,
	"crc_errors": 0,
	"carrier_changes": 0,
}

limits := object.union(default_limits, data.checks.limits) if is_object(data.checks.limits)

else := default_limits

health := input.health

before := health.tests.before

finding(severity, check, part, expected, found, summary) := {
	"severity": severity,
	"check": check,
	"part": part,
	"expected": sprintf("%v", [expected]),
	"found": sprintf("%v", [found]),
	"summary": summary,
}

# A finding for a counter that should be 0.
counted(severity, check, part, n, what) := finding(severity, check, part, 0, n, sprintf("has %s: %d", [what, n])) if n > 0

# A finding for a counter that grew by more than a limit during the tests.
grown(part, n, limit, what) := finding("warn", "under_load", part, limit, n, sprintf("had %s during the tests: %d", [what, n])) if n > limit

# --- NVMe drives

nvme_warnings := {
	1: "too few spare blocks are left",
	2: "it is too hot or too cold",
	4: "its reliability is degraded",
	8: "it has become read-only",
	16: "its power-loss protection has failed",
	32: "its persistent memory has become read-only",
	64: "bit 6",
	128: "bit 7",
}

findings contains finding("fail", "smart", disk.name, "no critical warning", text, sprintf("has a critical warning: %s", [text])) if {
	some disk in health.disks
	some bit, text in nvme_warnings
	bits.and(disk.nvme.critical_warning, bit) != 0
}

# Equal is in order: a virtual drive shows 0 of both.
findings contains finding("fail", "smart", disk.name, sprintf("%d%% spare", [least]), sprintf("%d%% spare", [spare]), summary) if {
	some disk in health.disks
	spare := disk.nvme.available_spare
	least := disk.nvme.spare_threshold
	spare < least
	summary := sprintf("has %d%% of its spare blocks left, and needs %d%%", [spare, least])
}

findings contains counted("fail", "smart", disk.name, disk.nvme.media_errors, "media errors") if some disk in health.disks

wear(used) := "fail" if used >= limits.worn_fail_percent

else := "warn" if used >= limits.worn_warn_percent

findings contains finding(wear(used), "smart", disk.name, expected, sprintf("%d%% used", [used]), summary) if {
	some disk in health.disks
	used := disk.nvme.percentage_used
	expected := sprintf("under %v%% used", [limits.worn_warn_percent])
	summary := sprintf("is worn: %d%% of its rated life is used", [used])
}

# --- SATA drives

# Attribute 188, command timeouts, is left out: healthy SSDs show dozens after as many restarts.
ata_counters := {
	5: ["warn", "reallocated sectors"],
	10: ["warn", "spin retries"],
	184: ["warn", "end-to-end errors"],
	187: ["fail", "uncorrectable errors"],
	196: ["warn", "reallocation events"],
	197: ["fail", "pending sectors"],
	198: ["fail", "offline uncorrectable sectors"],
	199: ["warn", "CRC errors, which point to its cable or backplane"],
}

findings contains counted(severity, "smart", disk.name, attribute.raw, what) if {
	some disk in health.disks
	some attribute in disk.ata.attributes
	[severity, what] := ata_counters[attribute.id]
}

findings contains finding("fail", "smart", disk.name, sprintf("over %d", [attribute.threshold]), attribute.value, summary) if {
	some disk in health.disks
	some attribute in disk.ata.attributes
	attribute.threshold > 0
	attribute.value <= attribute.threshold
	summary := sprintf("is failing: SMART attribute %d is at %d, and must be over %d", [attribute.id, attribute.value, attribute.threshold])
}

# --- SAS drives

findings contains finding("fail", "smart", disk.name, "OK", disk.scsi.status, sprintf("predicts its own failure: %s", [disk.scsi.status])) if {
	some disk in health.disks
	disk.scsi.status != "OK"
}

findings contains counted("fail", "smart", disk.name, disk.scsi.uncorrected_errors, "uncorrected errors") if some disk in health.disks

findings contains counted("warn", "smart", disk.name, disk.scsi.grown_defects, "grown defects") if some disk in health.disks

# --- Any drive

hours(disk) := max(array.concat(
	[disk[kind].power_on_hours | some kind in ["nvme", "scsi"]],
	[attribute.raw | some attribute in disk.ata.attributes; attribute.id == 9],
))

findings contains finding("warn", "smart", disk.name, expected, sprintf("%d hours", [on]), sprintf("is not new: it has been on for %d hours", [on])) if {
	limits.new_drive_hours > 0
	some disk in health.disks
	on := hours(disk)
	on > limits.new_drive_hours
	expected := sprintf("at most %v hours", [limits.new_drive_hours])
}

# --- Memory and processors

findings contains counted("fail", "memory_errors", module.label, module.uncorrected, "uncorrected memory errors") if some module in health.memory

corrected_before[module.label] contains module.corrected if some module in before.memory

findings contains grown(module.label, growth, limits.corrected_memory_errors, "corrected memory errors") if {
	some module in health.memory
	growth := module.corrected - max(corrected_before[module.label])
}

findings contains counted("fail", "machine_checks", "processors", health.machine_checks.uncorrected, "uncorrected machine checks")

findings contains counted("warn", "machine_checks", "processors", health.machine_checks.corrected, "corrected machine checks")

# --- PCIe links

card(link) := concat(" ", [link[key] | some key in ["slot", "address", "name"]])

findings contains finding("fail", "pci_links", card(link), sprintf("x%d", [link.best_width]), sprintf("x%d", [link.width]), summary) if {
	some link in health.pci_links
	link.width < link.best_width
	summary := sprintf("runs on %d of its %d lanes", [link.width, link.best_width])
}

# A GPU slows its link while it is idle.
findings contains finding("warn", "pci_links", card(link), best, found, sprintf("runs at %s, and could at %s", [found, best])) if {
	some link in health.pci_links
	link.speed_gts < link.best_speed_gts
	not startswith(object.get(link, "class", ""), "03")
	found := sprintf("%v GT/s", [link.speed_gts])
	best := sprintf("%v GT/s", [link.best_speed_gts])
}

findings contains counted("fail", "pci_links", card(link), link.fatal_errors, "fatal PCIe errors") if some link in health.pci_links

pci_errors_before[link.address] contains link.corrected_errors if some link in before.pci_links

findings contains grown(card(link), growth, limits.corrected_pci_errors, "corrected PCIe errors") if {
	some link in health.pci_links
	growth := link.corrected_errors - max(pci_errors_before[link.address])
}

# --- NICs

findings contains finding("fail", "nics", nic.name, "full duplex", "half duplex", "runs at half duplex") if {
	some nic in health.nics
	nic.duplex == "half"
}

findings contains finding("fail", "nics", nic.name, least, found, sprintf("runs at %s, and needs %s", [found, least])) if {
	some nic in health.nics
	nic.speed_mbps < limits.least_nic_mbps
	found := sprintf("%d Mb/s", [nic.speed_mbps])
	least := sprintf("%v Mb/s", [limits.least_nic_mbps])
}

nic_counters := {"crc_errors": "CRC errors", "carrier_changes": "changes of its link"}

nic_counts_before[[nic.name, counter]] contains nic[counter] if {
	some nic in before.nics
	some counter, _ in nic_counters
}

findings contains grown(nic.name, growth, limits[counter], what) if {
	some nic in health.nics
	some counter, what in nic_counters
	growth := nic[counter] - max(nic_counts_before[[nic.name, counter]])
}

# --- The BMC

severities := {"warning": "warn", "critical": "fail"}

findings contains finding(severities[sensor.status], "sensors", sensor.name, "ok", sensor.status, summary) if {
	some sensor in health.sensors
	summary := sprintf("reads %s, which is rated %s", [sensor.reading, sensor.status])
}

events_before contains event.id if some event in before.event_log.events

is_new(event) if {
	before.event_log
	not event.id in events_before
}

# The log may be years old, and of parts that have been replaced since. So an old entry only warns.
findings contains finding("warn", "event_log", event.sensor, "no critical event", event.text, summary) if {
	some event in health.event_log.events
	event.severity == "critical"
	not event.cleared
	not is_new(event)
	summary := sprintf("is in the BMC's event log: %s", [event.text])
}

findings contains finding(severities[event.severity], "under_load", event.sensor, "no event", event.text, summary) if {
	some event in health.event_log.events
	is_new(event)
	summary := sprintf("entered the BMC's event log during the tests: %s", [event.text])
}

findings contains object.union(found, {"redfish_path": part.redfish_path}) if {
	some part in health.bmc.unhealthy
	summary := trim_suffix(sprintf("is rated %s by the BMC: %s", [part.health, part.reason]), ": ")
	found := finding(severities[lower(part.health)], "bmc", trim_space(concat(" ", [replace(part.kind, "_", " "), part.name])), "OK", part.health, summary)
}

findings contains finding(severities[lower(rating)], "bmc", "system", "OK", rating, sprintf("is rated %s by the BMC", [rating])) if {
	rating := health.bmc.health
	not explained(rating)
}

explained(rating) if {
	some part in health.bmc.unhealthy
	part.health == rating
}

# --- The tests

findings contains counted("fail", "cpu_test", part, wrong.rounds, "wrong answers") if {
	some wrong in health.tests.cpu.wrong
	part := sprintf("socket %d, thread %d", [wrong.socket, wrong.cpu])
}

with_first(what, list) := sprintf("%s (the first: %v)", [what, list[0]]) if count(list) > 0

else := what

findings contains counted("fail", "memory_test", "memory", result.errors, what) if {
	result := health.tests.memory
	what := with_first("words that read back wrong", object.get(result, "first_errors", []))
}

findings contains counted("fail", "disk_test", scan.name, scan.bad_sectors, what) if {
	some scan in health.tests.disks
	what := with_first("bad sectors", object.get(scan, "first_bad_sectors", []))
}

findings contains finding("fail", "disk_test", scan.name, "an answer to every read", "no answer", "stopped answering while it was read") if {
	some scan in health.tests.disks
	scan.stalled
}
