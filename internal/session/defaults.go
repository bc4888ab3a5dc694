package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep/skep/internal/catalog"
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/sql/hiveql"
)

// dialectDefaults are the settings whose defaults differ from Hive 2's.
var dialectDefaults = map[string]settings{
	tabledef.Hive4: {nullsLast: "true", dateFormatter: "DATETIME", "orc.force.positional.evolution": "true"},
}

func (st *statement) effectiveSettings() (settings, error) {
	if st.defaults == nil {
		given, err := st.stored.Settings()
		if err != nil {
			return nil, err
		}
		if st.defaults, err = usedOf(given); err != nil {
			return nil, fmt.Errorf("in the hive-site.xml of HIVE_CONF_DIR, %w", err)
		}
	}

	merged := st.Session.settings.over(st.defaults)
	return merged.over(dialectDefaults[merged[tabledef.Dialect]]), nil
}

// version returns the number of the dialect's Hive.
func (st *statement) version() int {
	return max(slices.Index([]string{tabledef.Hive2, tabledef.Hive3, tabledef.Hive4}, st.settings[tabledef.Dialect]), 0) + 2
}

// usedOf returns those of a catalog's settings that skep acts on, or cannot ignore.
func usedOf(given map[string]string) (settings, error) {
	used, checks := settings{}, fileformat.SettingChecks()
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name := canonicalName(key)
		isActedOn := sessionChecks[name] != nil || checks[name] != nil || fileformat.AffectsFiles(name) ||
			slices.Contains([]string{fileformat.DefaultFormat, managedFormat, tabledef.OutputCodec}, name)
		isFixed := strings.HasPrefix(name, "hive.") && fixedSettings[name] != nil

		if (isActedOn || isFixed) && given[key] != "" && !strings.HasPrefix(name, "hive.cli.") {
			if err := used.set(key, given[key]); err != nil {
				return nil, err
			}
		}
	}
	return used, nil
}

// checkSettings refuses a statement on a cluster whose answer skep could not make the cluster's. A setting may come from
// hive-site.xml, or have been let through for the server's sake.
func (st *statement) checkSettings(tree hiveql.Statement) error {
	if !st.stored.Traits().Shared || isAboutSession(tree) {
		return nil
	}
	if st.settings[tabledef.Dialect] == "" {
		return fmt.Errorf("the metastore does not tell which version of Hive it is; set %s to hive2, hive3 or hive4, as with %s",
			tabledef.Dialect, option.Settings)
	}

	for _, key := range slices.Sorted(maps.Keys(st.settings)) {
		check := checkFor(key)
		if check == nil || !bearsOn(key, tree) {
			continue
		}
		if _, err := check(strings.Trim(st.settings[key], `'"`)); err != nil {
			return catalog.Unsupported(fmt.Errorf("setting %s: %w", quote.Visible(key), err))
		}
	}
	return nil
}

// bearsOn reports whether one of the fixed settings can change what a statement does.
func bearsOn(key string, tree hiveql.Statement) bool {
	_, creates := tree.(*hiveql.CreateTable)
	switch {
	case key == "hive.default.serde", strings.HasSuffix(key, ".default"):
		return creates
	case key == "hive.insert.into.external.tables":
		_, inserts := tree.(*hiveql.Insert)
		return inserts
	case strings.HasPrefix(key, "hive.script."), strings.HasPrefix(key, "hive.transform."):
		for node := range hiveql.Nodes(tree) {
			if _, transforms := node.(hiveql.Transform); transforms {
				return true
			}
		}
		return false
	}
	return true
}

// isAboutSession reports whether a statement neither reads nor changes any table.
func isAboutSession(tree hiveql.Statement) bool {
	switch tree := tree.(type) {
	case *hiveql.Set, *hiveql.Reset, *hiveql.Use, *hiveql.Resource, *hiveql.Command, *hiveql.Quit, *hiveql.CreateFormat, *hiveql.DropFormat:
		return true
	case *hiveql.CreateFunction:
		return tree.Temporary || tree.Body != nil
	case *hiveql.DropFunction:
		return tree.Temporary
	}
	return false
}
