package nodefile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/platform/textfile"
)

// Options say how to read a sheet that somebody else has laid out. Only Password suits YAML and JSON too.
type Options struct {
	// Columns gives, by a heading of the file, the heading to read it as, or Ignore.
	Columns map[string]string `json:"columns,omitempty"`
	// Defaults gives, by heading, the value of the rows that have none.
	Defaults map[string]string `json:"defaults,omitempty"`
	// Sheet is the name of a workbook's sheet. It is needed if several list nodes.
	Sheet string `json:"sheet,omitempty"`
	// Password is that of every BMC in the file.
	Password string `json:"password,omitempty"`
}

// SetPairs fills in Columns from texts such as HEADING=COLUMN, and Defaults from COLUMN=VALUE.
func (o *Options) SetPairs(mappings, defaults []string) (err error) {
	o.Columns, err = ParsePairs(mappings, strings.LastIndex, "--map", "HEADING=COLUMN")
	if err != nil {
		return err
	}
	o.Defaults, err = ParsePairs(defaults, strings.Index, "--default", "COLUMN=VALUE")
	return err
}

// ParsePairs reads the values of a repeated flag. find picks the equals sign that parts a key from its value.
func ParsePairs(pairs []string, find func(text, sign string) int, flag, form string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		sign := find(pair, "=")
		if sign < 1 {
			return nil, fault.Invalid.Errorf("write %s as %s", flag, form)
		}
		key := pair[:sign]
		if _, isRepeated := values[key]; isRepeated {
			return nil, fault.Invalid.Errorf("%s has %s twice", flag, key)
		}
		values[key] = pair[sign+1:]
	}
	return values, nil
}

// Ignore is what Options.Columns maps an unwanted column to.
const Ignore = "-"

// layout is the options about columns, checked.
type layout struct {
	mapped   map[string]mappedColumn // by headingKey
	defaults []defaultValue
}

type mappedColumn struct {
	heading string // as the option spells it
	column  column
}

type defaultValue struct {
	column column
	text   string
}

// headingKey is the same for every spelling of a heading. One such as "#" has no letters.
func headingKey(heading string) string {
	heading = textfile.Tidy(heading)
	return cmp.Or(normalise(heading), heading)
}

func (o Options) layout() (layout, error) {
	l := layout{mapped: map[string]mappedColumn{}}
	if len(o.Columns)+len(o.Defaults) > maxColumns {
		return l, fmt.Errorf("the mapping and the defaults have more than the limit of %d columns", maxColumns)
	}
	for _, heading := range slices.Sorted(maps.Keys(o.Columns)) {
		c, err := mappingTarget(o.Columns[heading])
		if err != nil {
			return l, fmt.Errorf("the mapping of %.100q: %w", heading, err)
		}
		if _, isRepeated := l.mapped[headingKey(heading)]; isRepeated {
			return l, fmt.Errorf("the column %.100q is mapped twice", heading)
		}
		l.mapped[headingKey(heading)] = mappedColumn{heading: heading, column: c}
	}
	for _, heading := range slices.Sorted(maps.Keys(o.Defaults)) {
		c, err := columnOf(heading)
		if err != nil {
			return l, fmt.Errorf("the default of %.100q: %w", heading, err)
		}
		if c.isSecret() {
			return l, errors.New("a password cannot be a default; give it as the password of all rows, with --ask-password")
		}
		if c.key == "" || o.Defaults[heading] == "" {
			return l, fmt.Errorf("the default of %.100q needs a value, and a column that rows can share", heading)
		}
		l.defaults = append(l.defaults, defaultValue{column: c, text: o.Defaults[heading]})
	}
	return l, nil
}

func mappingTarget(target string) (column, error) {
	switch strings.TrimSpace(target) {
	case Ignore:
		return column{section: ignored}, nil
	case "":
		return column{}, errors.New("name a column, such as name or rack, or write - to ignore it")
	}
	return columnOf(target)
}

// checkMappingUsed refuses a mapping of a column that the header lacks, as a misspelt one would do nothing.
func (l layout) checkMappingUsed(headings []string) error {
	present := map[string]bool{}
	for _, heading := range headings {
		present[headingKey(heading)] = true
	}
	for _, key := range slices.Sorted(maps.Keys(l.mapped)) {
		if !present[key] {
			named := slices.DeleteFunc(slices.Clone(headings), func(heading string) bool { return heading == "" })
			return fmt.Errorf("the mapping names the column %.100q, and the header has only: %.1000s", l.mapped[key].heading, strings.Join(named, ", "))
		}
	}
	return nil
}

// givePassword writes one password for each BMC of the entries.
func givePassword(entries []Entry, password string) (problems Problems) {
	if password == secret.Masked {
		return Problems{secret.Masked + " is how a password is shown; give the password itself"}
	}
	for _, entry := range entries {
		info := entry.Node.DriverInfo
		for _, protocol := range []string{"ipmi", "redfish"} {
			if info[protocol+"_address"] == nil {
				continue
			}
			if own := textOf(info[protocol+"_password"]); own != "" && own != password {
				problems.Add(entry.Where, errors.New("it has another password than the one for all rows; give only one, or ignore the column with --map 'HEADING=-'"))
				break
			}
			info[protocol+"_password"] = password
		}
	}
	return problems
}
