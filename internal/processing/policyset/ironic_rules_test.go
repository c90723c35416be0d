package policyset_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/policyset"
	"muster/internal/store"
	"muster/internal/testenv/gittest"
	"muster/internal/testenv/storetest"
)

func markingRule(mark string) string {
	return `{"actions": [{"op": "set-attribute", "args": ["extra.mark", "` + mark + `"]}]}`
}

func TestIronicRulesOfTheAPIComeBeforeThoseOfFiles(t *testing.T) {
	db := storetest.SQLite(t)
	e, _ := worker(t, db, gittest.Write(t, t.TempDir(), map[string]string{"a.inspection-rules.json": "[" + markingRule("{node.extra[mark]}, file") + "]"}))
	rule, err := e.CreateIronicRule(t.Context(), []byte(markingRule("api")))
	if err != nil {
		t.Fatal(err)
	}
	marks(t, e, "api, file")

	besideIronic := engine(db, "")
	besideIronic.IgnoreStoredIronicRules()
	if status := await(t, besideIronic, func(policyset.Status) bool { return true }); status.InspectionRules != 1 {
		t.Errorf("beside Ironic only the file's rule should count: %+v", status)
	}

	// An edit that another overtakes must not undo that one.
	_, err = e.EditIronicRule(t.Context(), rule.UUID, func(doc jsondoc.Object) error {
		doc["description"] = "slow"
		_, err := e.EditIronicRule(t.Context(), rule.UUID, func(doc jsondoc.Object) error {
			return jsondoc.ParsePointer("/actions/0/args/1").Set(doc, "edited")
		})
		return err
	})
	if !errors.Is(err, fault.Conflict) {
		t.Errorf("got %v", err)
	}
	marks(t, e, "edited, file")
}

// upgrading is a database that processes of the previous release may still use.
type upgrading struct{ *store.Store }

func (upgrading) UpgradeComplete(context.Context) (bool, error) { return false, nil }

func TestAFileOfIronicRulesWaitsForTheUpgrade(t *testing.T) {
	settings := config.Default().Policies
	settings.Source = gittest.Write(t, t.TempDir(), map[string]string{"a.inspection-rules.yaml": "[" + markingRule("file") + "]"})
	err := policyset.New(upgrading{storetest.SQLite(t)}, settings, true, slog.New(slog.DiscardHandler)).CheckUsable(t.Context())
	if err == nil || !strings.Contains(err.Error(), "muster migrate --finalize") {
		t.Errorf("got %v", err)
	}
}
