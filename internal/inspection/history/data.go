package history

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Data is a processed report.
type Data struct {
	Inventory  json.RawMessage `json:"inventory"`
	PluginData jsondoc.Object  `json:"plugin_data"`
}

// Processed returns the node's last report that the hooks passed, even if a policy then failed the node.
func (s *Service) Processed(ctx context.Context, ident string) (Data, error) {
	r, err := s.findRun(ctx, ident, s.Store.LastProcessed)
	if err != nil {
		return Data{}, err
	}
	return s.dataOf(ctx, r)
}

// Accepted returns the data of the node's last successful inspection.
func (s *Service) Accepted(ctx context.Context, nodeUUID string) (Data, error) {
	r, err := s.Store.LastAccepted(ctx, nodeUUID, math.MaxInt64)
	if err != nil {
		return Data{}, err
	}
	return s.dataOf(ctx, r)
}

func (s *Service) dataOf(ctx context.Context, r run.Run) (Data, error) {
	body, err := s.Store.ReportBody(ctx, r.ReportID)
	if err != nil {
		return Data{}, err
	}
	report, err := inventory.Parse(body)
	if err != nil {
		return Data{}, err
	}
	result, err := s.Store.Result(ctx, r.ID)
	return Data{Inventory: inventory.MaskSecrets(report.RawInventory), PluginData: result.PluginData}, err
}

// Unprocessed returns the node's last report as it was received, without its logs and with its secrets masked.
func (s *Service) Unprocessed(ctx context.Context, ident string) ([]byte, error) {
	r, err := s.findRun(ctx, ident, s.Store.LastReported)
	if err != nil {
		return nil, err
	}
	body, err := s.Store.ReportBody(ctx, r.ReportID)
	return inventory.MaskSecrets(body), err
}

// RamdiskLogs returns the tar.gz of the node's last report.
func (s *Service) RamdiskLogs(ctx context.Context, ident string) ([]byte, error) {
	r, err := s.findRun(ctx, ident, s.Store.LastReported)
	if err != nil {
		return nil, err
	}
	return s.Store.RamdiskLogs(ctx, r.ReportID)
}

// LegacyData is Processed as ironic-inspector shows it. Data that was imported from there is shown as it came.
func (s *Service) LegacyData(ctx context.Context, ident string) (json.RawMessage, error) {
	r, err := s.findRun(ctx, ident, s.Store.LastProcessed)
	if err != nil {
		return nil, err
	}
	imported, err := s.Store.ImportedData(ctx, r.ID)
	if err == nil {
		return inventory.MaskSecrets(imported), nil
	}
	if !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	data, err := s.dataOf(ctx, r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(inventory.Legacy(data.Inventory, data.PluginData))
}
