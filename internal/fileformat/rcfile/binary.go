package rcfile

import (
	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/value/javatime"
	"github.com/skep/skep/schema"
)

// emptyString is the cell of an empty STRING, since a cell of no bytes is NULL. It is not valid UTF-8.
const emptyString = "\xbf"

// binarySerde is LazyBinaryColumnarSerDe. A value inside another starts with its length, if its type does not give that;
// a whole cell does not. The parts of an array, a map or a struct have a bit each, which is clear for a NULL.
type binarySerde struct {
	columns []schema.Column
	engine  string
	target  clock.Target
	policy  clock.Policy
}

func newBinarySerde(t fileformat.Table) (_ cellSerde, notices []string, err error) {
	t.FillFromSettings(tabledef.TargetEngine)
	s := &binarySerde{columns: t.Columns}
	if s.policy, err = clock.PolicyOf(t); err != nil {
		return nil, nil, err
	}
	if s.engine, err = tabledef.ParseEngine(t.Properties[tabledef.TargetEngine]); err != nil {
		return nil, nil, err
	}

	if s.engine == "hive2" || s.engine == "spark" {
		s.target = clock.Legacy(t.Zone, true)
	}
	return s, t.IgnoredTextProperties(title + "'s binary serde"), nil
}

// Hive 2 and Spark store instants, and later Hives store local times. Only skep's files say which: under zoneKey
// they have localTimes, or the zone of their instants.
const zoneKey, localTimes = "skep.time.zone", "local"

func (s *binarySerde) metadata() map[string]string {
	if s.target.Instants {
		return map[string]string{zoneKey: clock.ZoneName(s.target.Zone)}
	}
	return map[string]string{zoneKey: localTimes}
}

// timesOf returns how to read the timestamps and dates of a file with some metadata.
func (s *binarySerde) timesOf(metadata map[string]string) (_ clock.Reader, hybridDates bool) {
	name, isMarked := metadata[zoneKey]
	switch {
	case name == localTimes || (!isMarked && !s.target.Instants):
		return s.policy.Times(clock.AsStored), false
	case !isMarked && s.engine == "spark":
		return s.policy.Instants(clock.InLegacyZone(s.policy.Zone)), true
	}

	zone, err := javatime.Zone(name)
	if err != nil {
		zone = s.policy.Zone
	}
	return s.policy.Times(clock.InLegacyZone(zone)), true
}
