package parquet

import (
	"bytes"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/fileformat"
	"github.com/skep/skep/internal/fileformat/clock"
	"github.com/skep/skep/internal/fileformat/datasource"
)

func init() { fileformat.Register(provider{}) }

type provider struct{}

const serdeClass = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"

var info = fileformat.Info{
	Title: title, Extension: ".parquet", Magic: magic, CompressionSetting: Compression,
	Recognise: func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic+"\x15")) },
	Names: []tabledef.NamedFormat{{
		Name: "parquet", Serde: serdeClass,
		Classes: []string{
			"ParquetHiveSerDe", "MapredParquetInputFormat", "MapredParquetOutputFormat", "DeprecatedParquetInputFormat",
			"DeprecatedParquetOutputFormat",
		},
	}, {Name: "parquetfile", Serde: serdeClass}},
	Settings: map[string]func(string) (string, error){IndexAccess: tabledef.CheckBool},
}

func (provider) Info() fileformat.Info { return info }

func (provider) Open(t fileformat.Table) (datasource.Format, error) {
	if t.Use == fileformat.Writing {
		t.FillFromSettings(Compression, Int64Timestamps, tabledef.TargetEngine)
	} else {
		t.FillFromSettings(IndexAccess)
	}
	format, err := NewFormat(t.Columns, t.Properties, t.Zone)
	if err != nil {
		return nil, err
	}
	if format.policy, err = clock.PolicyOf(t); err != nil {
		return nil, err
	}
	if format.missingIsNull, err = t.MissingIsNull(); err != nil {
		return nil, err
	}

	format.unreadable = t.Storage.Unreadable
	if format.ids = t.Storage.FieldIDs; format.ids != nil {
		format.byPosition, format.target, format.traits.WriteNotice = false, target{}, ""
	}
	format.traits.Notices = append(format.traits.Notices, t.IgnoredTextProperties(title)...)
	return format, nil
}

// ForCluster drops the properties of text, which have no effect here.
func (provider) ForCluster(t fileformat.Table, _ func(string)) (tabledef.StorageDescriptor, error) {
	return t.WithoutTextProperties(info.Names[0]), nil
}
