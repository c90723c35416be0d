package baremetal

import (
	"maps"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/bmc"
	"muster/internal/node"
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
	for kind, enabled := range interfacesOf(driver.Name) {
		if api.Minor(c) < node.Fields[kind+"_interface"].Since {
			continue
		}
		doc["default_"+kind+"_interface"] = enabled[0]
		doc["enabled_"+kind+"_interfaces"] = enabled
	}
	return doc
}

// chosenDriverFields returns what ?fields= asks for, or nil. Every driver has the same fields.
func chosenDriverFields(c *gin.Context) ([]string, error) {
	drivers := collection{name: "drivers", linkFields: slices.Collect(maps.Keys(driverDocument(c, bmc.Driver{}, true)))}
	return drivers.chosenFields(c)
}

func listDrivers(c *gin.Context) error {
	if err := onlyParameters(c, []string{"type", "detail", "fields"}); err != nil {
		return err
	}
	detail, err := api.QueryBool(c, "detail", false)
	if err != nil {
		return err
	}
	chosen, err := chosenDriverFields(c)
	if err != nil {
		return err
	}
	docs := []gin.H{}
	switch c.Query("type") {
	case "classic":
		// All our drivers are dynamic.
	case "", "dynamic":
		for _, driver := range bmc.Drivers() {
			docs = append(docs, keepFields(driverDocument(c, driver, detail || chosen != nil), chosen))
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
	chosen, err := chosenDriverFields(c)
	return api.Reply(c, http.StatusOK, keepFields(driverDocument(c, driver, true), chosen), err)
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
