package avro

import (
	"slices"
	"strings"
	"time"

	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/value/javatime"
)

// The keys in a header by which writers say how they stored dates and times.
const (
	hiveZone       = "writer.time.zone"
	hiveProleptic  = "writer.proleptic"
	hiveLegacyZone = "writer.zone.conversion.legacy"
	sparkVersion   = "org.apache.spark.version"
	sparkLegacy    = "org.apache.spark.legacyDateTime"
)

// timeRules say how to read one file's dates and timestamps.
type timeRules struct {
	hybridDates bool
	millis      clock.Reader
	finer       clock.Reader // Hive writes only milliseconds
}

// timeRulesOf identifies the writer from a file's header. Instants are shown in the session's zone, unless the file names one.
func timeRulesOf(source *file, f *format) timeRules {
	metadata, reader := source.metadata, f.policy.Times
	zone, err := javatime.Zone(metadata[hiveZone])
	if err != nil {
		zone, reader = f.policy.Zone, f.policy.Instants
	}

	modern, legacy := reader(clock.InZone(zone)), reader(clock.InLegacyZone(zone))
	_, isSparksLegacy := metadata[sparkLegacy]
	_, hasZone := metadata[hiveZone]
	switch version, proleptic := metadata[sparkVersion], metadata[hiveProleptic]; {
	case isSparksLegacy || strings.HasPrefix(version, "2."):
		return timeRules{true, legacy, legacy}
	case proleptic == "false" && metadata[hiveLegacyZone] == "true":
		return timeRules{true, legacy, modern}
	case proleptic == "false":
		return timeRules{true, reader(clock.Chain(clock.InZone(zone), clock.FromHybrid)), modern}
	case metadata[hiveLegacyZone] == "true":
		return timeRules{false, reader(clock.ShiftBy(javatime.LegacyOffsets(zone))), modern}
	case version != "" || hasZone || !f.takesAsLegacy(source):
		return timeRules{false, modern, modern}
	}
	return timeRules{true, legacy, modern}
}

// takesAsLegacy decides for a file with no marks. Avro's calendar is the proleptic one, but Hive 2 uses Java's and
// does not say so. Its schemas are as Java prints them, and are either a table's own or have only optional fields.
func (f *format) takesAsLegacy(source *file) bool {
	if f.proleptic != nil {
		return !*f.proleptic
	}
	if slices.ContainsFunc(source.root.fields, func(f field) bool { return f.id != 0 }) {
		return false // it is Iceberg's
	}
	isRequired := func(f field) bool { return f.branchFor(true) != 0 && f.kind != nullKind }
	return strings.HasPrefix(source.metadata[schemaKey], `{"type":"record","name":"`) &&
		(f.declared != nil || !slices.ContainsFunc(source.root.fields, isRequired))
}

// timeMetadata says how a target stores dates and times.
func timeMetadata(target clock.Target) map[string]string {
	if !target.Hybrid {
		return map[string]string{hiveZone: time.UTC.String(), hiveProleptic: "true", hiveLegacyZone: "false"}
	}
	metadata := map[string]string{hiveProleptic: "false", hiveLegacyZone: "true"}
	if name := clock.ZoneName(target.Zone); name != "" {
		metadata[hiveZone] = name
	}
	return metadata
}
