package acceptance

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/internal/hardware/acceptance/cableplan"
	"muster/internal/platform/fault"
	"muster/internal/platform/textfile"
)

// The limits of the files. They bound the time that judging one node takes.
const (
	maxOrderBytes = 1 << 20
	maxPlanBytes  = 16 << 20
	maxOrders     = 1000
)

// Expectations are the files of one revision. Nil expects nothing.
type Expectations struct {
	files  []string
	digest string
	orders []*order
	plan   cableplan.Plan
}

// IsFile reports whether Parse reads a file of this name.
func IsFile(name string) bool {
	name = strings.ToLower(name)
	return isPlan(name) || strings.HasSuffix(name, ".expect.yaml") || strings.HasSuffix(name, ".expect.yml")
}

func isPlan(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".cabling.csv") }

// Parse reads the files for which IsFile is true, given their bytes by name. An error begins with FILE:LINE.
func Parse(files map[string]string) (*Expectations, error) {
	e := &Expectations{}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !IsFile(name) {
			continue
		}
		if err := e.read(name, files[name]); err != nil {
			return nil, located(name, err)
		}
		e.files = append(e.files, name)
		fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256([]byte(files[name])))
	}
	if e.files != nil {
		e.digest = hex.EncodeToString(sum.Sum(nil))
	}
	return e, nil
}

func (e *Expectations) read(name, saved string) error {
	limit := maxOrderBytes
	if isPlan(name) {
		limit = maxPlanBytes
	}
	if len(saved) > limit {
		return fmt.Errorf("the file is larger than the limit of %d MiB; split it", limit>>20)
	}
	text, err := textfile.Decode([]byte(saved))
	if err != nil {
		return err
	}
	if isPlan(name) {
		return e.plan.Read(name, text)
	}
	orders, err := readOrders(name, text)
	if err != nil {
		return err
	}
	if e.orders = append(e.orders, orders...); len(e.orders) > maxOrders {
		return fmt.Errorf("the files have more than the limit of %d documents", maxOrders)
	}
	return nil
}

// linePrefix matches how the readers of text, YAML and CSV begin an error that is about one line.
var linePrefix = regexp.MustCompile(`^(?:line|row) (\d+)(:?) `)

func located(file string, err error) error {
	line, cause := "1", err.Error()
	if match := linePrefix.FindStringSubmatch(cause); match != nil {
		line, cause = match[1], cause[len(match[0]):]
		if match[2] == "" {
			cause = "the line " + cause
		}
	}
	return fault.Invalid.Errorf("%s:%s: %s", file, line, cause)
}

// Empty reports whether there are no files.
func (e *Expectations) Empty() bool { return e == nil || len(e.files) == 0 }

// Digest changes whenever a file does. It is "" if there are none.
func (e *Expectations) Digest() string {
	if e == nil {
		return ""
	}
	return e.digest
}
