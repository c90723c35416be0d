package inspection

import (
	"context"
	"encoding/json"
	"errors"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
)

// LegacyData is Processed as ironic-inspector shows it. Data that was imported from there is shown as it came.
func (s *Service) LegacyData(ctx context.Context, ident string) (json.RawMessage, error) {
	run, err := s.find(ctx, ident, s.Store.LastProcessed)
	if err != nil {
		return nil, err
	}
	if imported, err := s.Store.ImportedData(ctx, run.ID); !errors.Is(err, fault.NotFound) {
		return inventory.MaskSecrets(imported), err
	}
	data, err := s.dataOf(ctx, run)
	if err != nil {
		return nil, err
	}
	return json.Marshal(inventory.Legacy(data.Inventory, data.PluginData))
}
