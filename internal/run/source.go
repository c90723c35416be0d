package run

import "strings"

// Source says where an inventory came from. The two see a machine differently, as when
// one sees a RAID volume and the other its drives, so only like is compared with like.
type Source string

// The sources.
const (
	FromRamdisk Source = "ramdisk"
	FromBMC     Source = "bmc"
	// BestSource asks for a node's inventory from its ramdisk if it has one, and else from its BMC.
	BestSource Source = ""
)

// Sources lists both sources.
var Sources = []Source{FromRamdisk, FromBMC}

// BMCReportPrefix begins the ID of each report that was read from a BMC. The table of runs
// can get no column for the source, as the first release reads it with SELECT *.
const BMCReportPrefix = "bmc-"

// Source returns where the run's report came from, or will come from.
func (r Run) Source() Source {
	if r.Kind == OutOfBand || r.Kind == FollowedBMC || strings.HasPrefix(r.ReportID, BMCReportPrefix) {
		return FromBMC
	}
	return FromRamdisk
}

// followedReportSuffix ends the ID of each report that Ironic collected.
const followedReportSuffix = "-ironic"

// SetFollowedReport gives a run the report that Ironic got at a time.
func (r *Run) SetFollowedReport(report Report, at Time) {
	r.SetReport(report)
	r.ReportID += followedReportSuffix
	r.ReportedAt = min(at, r.ReportedAt) // Ironic's clock may be ahead.
}

// HasFollowedReport reports whether Ironic collected the run's report. That holds for a reapply of one too.
func (r Run) HasFollowedReport() bool {
	return strings.HasSuffix(r.ReportID, followedReportSuffix)
}
