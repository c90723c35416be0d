package baremetal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/bmc"
	"muster/internal/platform/fault"
)

func driverDocument(c *gin.Context, driver bmc.Driver, detail bool) gin.H {
	path := "/drivers/" + driver.Name
	doc := gin.H{
		"name":       driver.Name,
		"hosts":      []string{"muster"},
		"type":       "dynamic",
		"links":      links(c, path),
		"properties": links(c, path+"/properties"),
	}
	if !detail {
		return doc
	}
	interfaces := map[string][]string{
		"power":      {driver.Name},
		"management": {driver.Name},
		"inspect":    {"agent"},
		"boot":       {"ipxe"},
		"network":    {"noop", "neutron"},
		"bios":       {"no-bios"},
		"console":    {"no-console"},
		"deploy":     {"no-deploy"},
		"raid":       {"no-raid"},
		"rescue":     {"no-rescue"},
		"storage":    {"noop"},
		"vendor":     {"no-vendor"},
	}
	for kind, enabled := range interfaces {
		doc["default_"+kind+"_interface"] = enabled[0]
		doc["enabled_"+kind+"_interfaces"] = enabled
	}
	return doc
}

func listDrivers(c *gin.Context) error {
	if err := onlyParameters(c, []string{"type", "detail", "fields"}); err != nil {
		return err
	}
	detail, err := api.QueryBool(c, "detail", false)
	if err != nil {
		return err
	}
	docs := []gin.H{}
	switch c.Query("type") {
	case "classic":
		// All our drivers are dynamic.
	case "", "dynamic":
		for _, driver := range bmc.Drivers() {
			docs = append(docs, driverDocument(c, driver, detail || c.Query("fields") != ""))
		}
	default:
		return fault.Invalid.Errorf("type must be classic or dynamic")
	}
	return api.Reply(c, http.StatusOK, gin.H{"drivers": docs}, nil)
}

func showDriver(c *gin.Context) error {
	driver, err := bmc.Lookup(c.Param("driver"))
	if err != nil {
		return fault.NotFound.Wrap(err)
	}
	return api.Reply(c, http.StatusOK, driverDocument(c, driver, true), nil)
}

func driverProperties(c *gin.Context) error {
	driver, err := bmc.Lookup(c.Param("driver"))
	if err != nil {
		return fault.NotFound.Wrap(err)
	}
	properties := gin.H{}
	for key, description := range driver.Properties {
		properties[key] = description
	}
	return api.Reply(c, http.StatusOK, properties, nil)
}
