package tree

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/testenv/redfishtest"
)

const systemPath = "/redfish/v1/Systems/1"

// small is a server with two modules and two drives. A path that begins with ~ is under its system.
var small = map[string]string{
	"/redfish/v1": `{"Id": "Root", "Systems": {"@odata.id": "/redfish/v1/Systems"},
		"ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": true, "Levels": true, "MaxLevels": 3}}}`,
	"/redfish/v1/Systems": collectionOf("~"),
	"~": `{"Id": "1", "PowerState": "On", "BiosVersion": "1.0", "Status": {"Health": "OK"}, "MemorySummary": {"TotalSystemMemoryGiB": 48},
		"Memory": {"@odata.id": "~/Memory"}, "Storage": {"@odata.id": "~/Storage"}, "Processors": {"@odata.id": "~/Processors"},
		"EthernetInterfaces": {"@odata.id": "~/NICs"}, "Links": {"Chassis": [{"@odata.id": "~/Chassis"}]}}`,
	"~/Chassis":      member("~/Chassis", `"ChassisType": "RackMount"`),
	"~/Processors":   collectionOf("~/Processors/1"),
	"~/Processors/1": member("~/Processors/1", `"TotalThreads": 8, "InstructionSet": "ARM-A64"`),
	"~/NICs":         collectionOf("~/NICs/1"),
	"~/NICs/1":       member("~/NICs/1", `"MACAddress": "52-54-00-00-00-01"`),
	"~/Memory":       collectionOf("~/Memory/1", "~/Memory/2"),
	"~/Memory/1":     member("~/Memory/1", `"CapacityMiB": 16384`),
	"~/Memory/2":     member("~/Memory/2", `"CapacityMiB": 32768`),
	"~/Storage":      collectionOf("~/Storage/1"),
	"~/Storage/1":    member("~/Storage/1", `"Drives": [{"@odata.id": "~/Drives/1"}, {"@odata.id": "~/Drives/2"}]`),
	"~/Drives/1":     member("~/Drives/1", `"CapacityBytes": 1e12, "SerialNumber": "A"`),
	"~/Drives/2":     member("~/Drives/2", `"CapacityBytes": 2e12, "SerialNumber": "B"`),
}

func member(path, properties string) string {
	return fmt.Sprintf(`{"@odata.id": %q, "@odata.type": "#Part", "Id": %q, %s}`, path, lastSegment(path), properties)
}

func linksTo(paths ...string) string {
	var links []string
	for _, path := range paths {
		links = append(links, fmt.Sprintf(`{"@odata.id": %q}`, path))
	}
	return "[" + strings.Join(links, ",") + "]"
}

func collectionOf(paths ...string) string {
	return `{"Name": "Collection", "Members": ` + linksTo(paths...) + `}`
}

// serveSmall serves the small server, with some resources replaced.
func serveSmall(options redfishtest.Options, changes map[string]string) recording {
	tree := redfishtest.Tree{}
	for _, resources := range []map[string]string{small, changes} {
		for path, body := range resources {
			tree[strings.ReplaceAll(path, "~", systemPath)] = []byte(strings.ReplaceAll(body, "~", systemPath))
		}
	}
	return recording{BMC: redfishtest.New(tree, options), system: systemPath}
}

func expectWarning(t *testing.T, r result, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Warnings, "\n"), want) {
		t.Errorf("no warning has %q: %q", want, r.Warnings)
	}
}

func numbered(prefix string, count int) (paths []string) {
	for i := range count {
		paths = append(paths, fmt.Sprint(prefix, i))
	}
	return paths
}

func TestBrokenResourcesAreUnreadAndNotLost(t *testing.T) {
	healthy := serveSmall(redfishtest.Options{}, nil).read(t)
	if got := healthy.totals(); got != (totals{Threads: 8, MiB: 49152, Drives: 2, MACs: 1, BIOS: "1.0", Health: "OK", Architecture: "aarch64"}) {
		t.Fatalf("the healthy server: %+v", got)
	}
	drives := func(list string) string { return member("~/Storage/1", `"Drives": `+list) }
	for name, c := range map[string]struct{ path, body, warning string }{
		"another host":          {"~/Storage/1", drives(linksTo("https://other.example/redfish/v1/1")), "another host"},
		"another port":          {"~/Storage/1", drives(linksTo("https://bmc.example:8443~/Drives/1")), "another host"},
		"no scheme":             {"~/Storage/1", drives(linksTo("//other.example/1")), "another host"},
		"a host in a path":      {"~/Storage/1", drives(linksTo("https://bmc.example//other.example/1")), "malformed"},
		"a user":                {"~/Storage/1", drives(linksTo("https://a:b@bmc.example~/Drives/1")), "malformed"},
		"a relative link":       {"~/Storage/1", drives(linksTo("Drives/1")), "malformed"},
		"a long link":           {"~/Storage/1", drives(linksTo(strings.Repeat("/a", maxPathLength))), "malformed"},
		"null for a link":       {"~/Storage/1", drives(`[null, 7, {}]`), "malformed"},
		"number for a list":     {"~/Storage/1", drives(`7`), "malformed"},
		"text for members":      {"~/Storage", `{"Name": "S", "Members": "none"}`, "not a list"},
		"members missing":       {"~/Memory", `{"Name": "M", "Members@odata.count": 2, "Members": ` + linksTo("~/Memory/1") + `}`, "counts 2 members and lists 1"},
		"a circle of pages":     {"~/Memory", `{"Name": "M", "Members@odata.nextLink": "~/Memory", "Members": ` + linksTo("~/Memory/1") + `}`, "circle"},
		"a foreign page":        {"~/Memory", `{"Name": "M", "Members@odata.nextLink": "http://other.example/", "Members": ` + linksTo("~/Memory/1") + `}`, "another host"},
		"a huge collection":     {"~/Memory", collectionOf(numbered("~/Memory/x", 5000)...), "not measured"},
		"a dead link":           {"~/Storage/1", drives(linksTo("~/Drives/1", "~/Drives/2", "~/Drives/3")), "404"},
		"an empty object":       {"~/Drives/1", `{}`, "not measured"},
		"an error in a 200":     {"~/Drives/1", `{"@odata.id": "~/Drives/1", "Id": "1", "error": {"code": "Base.1.0.InternalError"}}`, "not a Redfish resource"},
		"half a reply":          {"~/Drives/1", `{"Id": "1", "Capac`, "not a Redfish resource"},
		"a list":                {"~/Memory/1", `[]`, "not a Redfish resource"},
		"no drive size":         {"~/Drives/1", member("~/Drives/1", `"CapacityBytes": {"a": 1}, "Status": 7, "Identifiers": "x"`), "its size"},
		"no module size":        {"~/Memory/1", member("~/Memory/1", `"CapacityMiB": -1, "Status": {"State": "Enabled"}`), "its size"},
		"an error for a member": {"~/Memory/1", `{"error": {}}`, "Memory/1: the reply is not a Redfish resource"},
		"no MAC":                {"~/NICs/1", member("~/NICs/1", `"MACAddress": "00:00:00:00:00:00"`), "its MAC"},
		"no thread count":       {"~/Processors/1", member("~/Processors/1", `"TotalThreads": true, "TotalCores": 4`), "number of CPUs"},
	} {
		t.Run(name, func(t *testing.T) {
			served := direct(serveSmall(redfishtest.Options{Expand: true}, map[string]string{c.path: c.body}))
			bmc := func(ctx context.Context, path string) ([]byte, error) {
				if !strings.HasPrefix(path, "/redfish/v1/") {
					t.Errorf("asked for %s", path)
				}
				return served(ctx, path)
			}
			request := requestFor(t, systemPath)
			request.Host = "bmc.example"
			r := read(t, bmcFunc(bmc), request)
			expectNoChange(t, name, healthy, r)
			expectWarning(t, r, c.warning)
			expectNoBlanks(t, r)
		})
	}
}

func TestOddButSoundResourcesAreRead(t *testing.T) {
	healthy := serveSmall(redfishtest.Options{}, nil).read(t)
	for name, changes := range map[string]map[string]string{
		"full and repeated links": {"~/Memory": collectionOf("https://BMC.example:443~/Memory/2", "~/Memory/1/", "~/Memory/1")},
		"a number as text":        {"~/Memory/1": member("~/Memory/1", `"CapacityMiB": "16384", "SerialNumber": ["a"]`)},
		"a second page": {
			"~/Memory":         `{"Name": "M", "Members@odata.nextLink": "~/Memory?$skip=1", "Members": ` + linksTo("~/Memory/1") + `}`,
			"~/Memory?$skip=1": collectionOf("~/Memory/1", "~/Memory/2"),
		},
		"a name beside a link": {"~/Memory": `{"Name": "M", "Members": [{"@odata.id": "~/Memory/1", "Id": "1"}, {"@odata.id": "~/Memory/2"}]}`},
		"only a summary":       {"~/Memory": `{"Name": "M", "Members": null}`},
		"a chassis in itself":  {"~/Chassis": member("~/Chassis", `"Links": {"Contains": `+linksTo("~/Chassis")+`, "ContainedBy": {"@odata.id": "~/Chassis"}}`)},
		"a MAC on a card alone": {
			"~/NICs":    collectionOf(),
			"~/Chassis": member("~/Chassis", `"NetworkAdapters": `+linksTo("~/Card")),
			"~/Card":    member("~/Card", `"NetworkDeviceFunctions": `+linksTo("~/Card/1", "~/Card/2")),
			"~/Card/1":  member("~/Card/1", `"Ethernet": {"MACAddress": "52:54:00:00:00:01"}`),
			"~/Card/2":  member("~/Card/2", `"NetDevFuncType": "InfiniBand", "Ethernet": {"MACAddress": "52:54:00:00:00:02"}`),
		},
	} {
		request := requestFor(t, systemPath)
		request.Host = "bmc.example"
		r := read(t, direct(serveSmall(redfishtest.Options{}, changes)), request)
		if r.totals() != healthy.totals() || len(r.Warnings) > 0 {
			t.Errorf("%s: %+v, with the warnings %q", name, r.totals(), r.Warnings)
		}
	}
}

func TestASumIsNeverPartial(t *testing.T) {
	for summaryGiB, want := range map[string]int64{"48": 49152, "47.5": 0, "8": 0, "null": 0} {
		bmc := serveSmall(redfishtest.Options{}, map[string]string{"~": strings.Replace(small["~"], "48", summaryGiB, 1)})
		bmc.SetStatus(systemPath+"/Memory/2", http.StatusForbidden)
		bmc.SetBody(systemPath+"/Processors", collectionOf(systemPath+"/Processors/1", systemPath+"/Processors/2"))
		r := bmc.read(t)
		if r.Inventory.Memory.PhysicalMB != want || r.Inventory.CPU != (cpu{Architecture: "aarch64"}) {
			t.Errorf("with a summary of %s GiB: %d MiB, and %+v", summaryGiB, r.Inventory.Memory.PhysicalMB, r.Inventory.CPU)
		}
	}
}

func TestExpandSavesRequestsAndMayBeRefused(t *testing.T) {
	want := serveSmall(redfishtest.Options{}, nil).read(t)
	for name, c := range map[string]struct {
		refused string
		saves   bool
	}{
		"honoured":       {refused: "nothing", saves: true},
		"one level only": {refused: "levels=2", saves: true},
		"refused":        {refused: "$expand"},
	} {
		served := direct(serveSmall(redfishtest.Options{Expand: true}, nil))
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if strings.Contains(path, c.refused) {
				return nil, fault.Unavailable.Errorf("HTTP 501")
			}
			return served(ctx, path)
		}
		got := read(t, bmcFunc(bmc), requestFor(t, systemPath))
		if string(got.Report) != string(want.Report) || c.saves != (got.Requests < want.Requests) {
			t.Errorf("%s: %d requests against %d, and %s", name, got.Requests, want.Requests, got.Report)
		}
	}

	notOffered := serveSmall(redfishtest.Options{Expand: true}, map[string]string{"/redfish/v1": `{"Id": "Root"}`})
	notOffered.read(t)
	if slices.ContainsFunc(notOffered.Requests(), func(r redfishtest.Request) bool { return r.Query != "" }) {
		t.Errorf("it was not offered, yet: %v", notOffered.Requests())
	}
}

func TestAPassingFailureIsRetriedOnce(t *testing.T) {
	for failures, wantDrives := range map[int32]int{1: 2, 2: 1} {
		served := direct(serveSmall(redfishtest.Options{}, nil))
		var tries atomic.Int32
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if strings.HasSuffix(path, "/Drives/1") && tries.Add(1) <= failures {
				return nil, fault.Unavailable.Errorf("HTTP 503")
			}
			return served(ctx, path)
		}
		if r := read(t, bmcFunc(bmc), requestFor(t, systemPath)); len(r.Inventory.Disks) != wantDrives || tries.Load() != 2 {
			t.Errorf("after %d failures: %d drives, in %d tries", failures, len(r.Inventory.Disks), tries.Load())
		}
	}
}

func TestWhatFailsTheWholeReading(t *testing.T) {
	for name, c := range map[string]struct {
		after int32 // requests
		fail  func(cancel func()) error
		want  error
	}{
		"no such system":    {0, func(func()) error { return fault.NotFound.Errorf("HTTP 404") }, fault.NotFound},
		"a refused login":   {5, func(func()) error { return fault.Unauthorized.Errorf("HTTP 401") }, fault.Unauthorized},
		"a dropped session": {5, func(func()) error { return fault.Unavailable.Errorf("HTTP 401") }, fault.Unavailable},
		"our own trouble":   {5, func(func()) error { return fault.Ours(errors.New("too busy")) }, fault.ErrOurs},
		"the caller leaves": {5, func(cancel func()) error { cancel(); return context.Canceled }, context.Canceled},
		"a panic":           {5, func(func()) error { panic("a bug") }, nil},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		served := direct(serveSmall(redfishtest.Options{}, nil))
		var requests atomic.Int32
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if requests.Add(1) > c.after {
				return nil, c.fail(cancel)
			}
			return served(ctx, path)
		}
		reading, err := Read(ctx, bmcFunc(bmc), requestFor(t, systemPath))
		if err == nil || c.want != nil && !errors.Is(err, c.want) || reading.Report != nil {
			t.Errorf("%s: %v, with the report %s", name, err, reading.Report)
		}
		cancel()
	}
}

func TestPastALimitTheRestIsUnread(t *testing.T) {
	healthy := serveSmall(redfishtest.Options{}, nil).read(t)
	// Each tree has a thousand controllers, and each of those what the case says.
	for limit, controller := range map[string]func(path string) string{
		"3000 requests":     func(path string) string { return `"Drives": ` + linksTo(numbered(path+"/", 3)...) },
		"5000 resources":    func(string) string { return `"StorageControllers": [` + strings.Repeat("{},", 20) + `{}]` },
		"16 MiB of replies": func(string) string { return `"Description": "` + strings.Repeat("x", 1<<20) + `"` },
		"64 MiB of memory":  func(string) string { return `"Oem": [` + strings.Repeat("{},", 10000) + `{}]` },
	} {
		served := direct(serveSmall(redfishtest.Options{}, map[string]string{"~/Storage": collectionOf(numbered("~/Many/", 1000)...)}))
		var bytes atomic.Int64
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if !strings.Contains(path, "/Many/") {
				return served(ctx, path)
			}
			body := member(path, `"CapacityBytes": 1, `+controller(path))
			bytes.Add(int64(len(body)))
			return []byte(body), nil
		}
		r := read(t, bmcFunc(bmc), requestFor(t, systemPath))
		expectWarning(t, r, "its limit of "+limit)
		expectNoChange(t, limit, healthy, r)
		if r.Requests > maxRequests || bytes.Load() > maxBytes+(maxInFlight+1)<<20 || len(r.Report) > 100<<10 {
			t.Errorf("%s: %d requests, %d bytes, and a report of %d", limit, r.Requests, bytes.Load(), len(r.Report))
		}
	}
}

func TestAListIsCutAtItsLimit(t *testing.T) {
	changes := map[string]string{"~/Storage/1": member("~/Storage/1", `"Drives": `+linksTo(numbered("~/Drives/", 2*maxMembers)...))}
	for _, path := range numbered("~/Drives/", 2*maxMembers) {
		changes[path] = member(path, `"CapacityBytes": 1e12`)
	}
	r := serveSmall(redfishtest.Options{}, changes).read(t)
	expectWarning(t, r, "more than the limit of 1024 members")
	if len(r.Inventory.Disks) != maxMembers || r.parsed.Complete(inventory.ListDisks) {
		t.Errorf("%d disks, and unread: %v", len(r.Inventory.Disks), r.BMC.Unread)
	}
}

func TestAtTheTimeLimitTheRestIsUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		served := direct(serveSmall(redfishtest.Options{}, nil))
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			if strings.Contains(path, "/Drives/") {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return served(ctx, path)
		}
		request := requestFor(t, systemPath)
		request.Limit = time.Minute
		r := read(t, bmcFunc(bmc), request)
		expectWarning(t, r, "Drives/1: the reading passed its time limit of 1m0s")
		if r.parsed.MemoryMB() != 49152 || r.parsed.Complete(inventory.ListDisks) {
			t.Errorf("report = %s", r.Report)
		}
	})
}

func TestWalksOfOneHostShareFourRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		served := direct(serveSmall(redfishtest.Options{}, nil))
		var mu sync.Mutex
		var inFlight, most int
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			inFlight += change
			most = max(most, inFlight)
		}
		bmc := func(ctx context.Context, path string) ([]byte, error) {
			count(+1)
			defer count(-1)
			time.Sleep(time.Second)
			return served(ctx, path)
		}
		var walks sync.WaitGroup
		for range 5 {
			walks.Go(func() {
				if _, err := Read(t.Context(), bmcFunc(bmc), requestFor(t, systemPath)); err != nil {
					t.Error(err)
				}
			})
		}
		walks.Wait()
		if most != 4 {
			t.Errorf("%d requests were in flight at once", most)
		}
	})
}
