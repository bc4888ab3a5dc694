package tabledef

// What a metastore knows of an Iceberg table. All else is in the file that MetadataLocation names.
const (
	IcebergHandler   = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
	TableType        = "table_type"
	Iceberg          = "iceberg"
	MetadataLocation = "metadata_location"
)

// IsIceberg reports whether the properties are those of an Iceberg table that the metastore points at.
func (s StorageDescriptor) IsIceberg() bool {
	return s.property(TableType) == Iceberg && s.TableProperties[MetadataLocation] != ""
}
