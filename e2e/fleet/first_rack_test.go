package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"muster/e2e/harness"
	"muster/internal/sim"
	"muster/internal/testenv/needs"
)

// The page's own commands are run. Only what needs a person or minutes is replaced.
func TestTheFirstRackPage(t *testing.T) {
	t.Parallel()
	dev := harness.StartDev(t)
	fleet, err := sim.Start(sim.Options{Count: 5, OwnBMCs: true, CallbackURL: dev.Introspection + "/v1/continue"})
	equal(t, nil, err)
	defer fleet.Close()
	book, dir := excelize.NewFile(), t.TempDir()
	equal(t, nil, book.SetSheetRow("Sheet1", "A1", &[]any{"Asset", "Service Tag", "Location", "iDRAC IP", "Price"}))
	for i, server := range fleet.Servers() {
		serial := fmt.Sprint("SIM0000", i+1)
		if i == 0 {
			serial = "7XK2M90" // The sheet is wrong.
		}
		row := []any{fmt.Sprint("r1-0", i+1), serial, fmt.Sprint("R", 1+i/4), server.Node().DriverInfo["redfish_address"], 9400}
		equal(t, nil, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &row))
	}
	equal(t, nil, book.SaveAs(filepath.Join(dir, "delivery.xlsx")))

	page, err := os.ReadFile(needs.Checkout("docs", "first-rack.md"))
	equal(t, nil, err)
	script := strings.NewReplacer(
		"username=root --ask-password --dry-run", "username="+sim.Username+" --password-file "+harness.WriteFile(t, "password", sim.Password),
		"--test-duration 1m", "--test-duration 1s --yes",
	).Replace(strings.Join(regexp.MustCompile(`(?m)^muster .*$`).FindAllString(string(page), -1), "\n"))
	env := []string{"MUSTER_URL=" + dev.Introspection, "MUSTER=" + harness.Muster(t), "DIR=" + dir}
	printed := harness.Run(t, env, "sh", "-ec", `cd "$DIR"; muster() { "$MUSTER" "$@"; }; `+script).OK(t)

	harness.Contains(t, words(printed), "r1-01 R1 7XK2M90", "r1-04 SIM00004 warn", "is worn", "has the serial SIM00001, where the sheet has 7XK2M90", "maintenance: false -> true")
	boots := ""
	for _, server := range fleet.Servers() {
		boots += fmt.Sprint(server.Boots())
	}
	equal(t, "10110", boots)
}
