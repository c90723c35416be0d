package history

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/reportmemory"
	"muster/internal/run"
)

// Data is a processed report.
type Data struct {
	Inventory  json.RawMessage `json:"inventory"`
	PluginData jsondoc.Object  `json:"plugin_data"`
}

// Accepted returns the inventory and plugin_data of the node's last successful inspection.
// They come as JSON, which a slow reader can hold at a fraction of the memory.
func (s *Service) Accepted(ctx context.Context, nodeUUID string, source run.Source) (json.RawMessage, error) {
	r, err := s.Store.LastAccepted(ctx, nodeUUID, source, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, r)
	if err != nil {
		return nil, err
	}
	defer release()
	data, err := s.dataOf(ctx, r)
	if err != nil {
		return nil, err
	}
	return json.Marshal(jsondoc.Object{"inventory": inventory.Document(data.Inventory), "plugin_data": data.PluginData})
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
func (s *Service) Unprocessed(ctx context.Context, ident string, source run.Source) ([]byte, error) {
	r, err := s.findRunFrom(ctx, ident, source, s.Store.LastReported)
	if err != nil {
		return nil, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, r)
	if err != nil {
		return nil, err
	}
	defer release()
	body, err := s.Store.ReportBody(ctx, r.ReportID)
	return inventory.MaskSecrets(body), err
}

// RamdiskLogs returns the tar.gz of the node's last report.
func (s *Service) RamdiskLogs(ctx context.Context, ident string) ([]byte, error) {
	r, err := s.findRunFrom(ctx, ident, run.FromRamdisk, s.Store.LastReported)
	if err != nil {
		return nil, err
	}
	return s.Store.RamdiskLogs(ctx, r.ReportID)
}

// LegacyData returns the node's last report that the hooks passed, even if a policy then failed the node,
// as ironic-inspector shows it. Data that was imported from there is shown as it came.
func (s *Service) LegacyData(ctx context.Context, ident string, source run.Source) (json.RawMessage, error) {
	r, err := s.findRunFrom(ctx, ident, source, s.Store.LastProcessed)
	if err != nil {
		return nil, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, r)
	if err != nil {
		return nil, err
	}
	defer release()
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
