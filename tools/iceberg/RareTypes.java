import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;

/** Keeps a table of the types that Spark's SQL lacks. Spark calls it through java_method. */
public final class RareTypes {
  private static final Schema COLUMNS = new Schema(
      Types.NestedField.optional(1, "at", Types.TimeType.get()),
      Types.NestedField.optional(2, "id", Types.UUIDType.get()),
      Types.NestedField.optional(3, "code", Types.FixedType.ofLength(2)),
      Types.NestedField.optional(4, "times", Types.ListType.ofOptional(5, Types.TimeType.get())));

  private RareTypes() {}

  private static Catalog catalog(String metastore) {
    return CatalogUtil.buildIcebergCatalog("hive", Map.of("type", "hive", "uri", metastore), null);
  }

  /** Creates it with one row, and then partitions it by buckets of its time and its uuid. */
  public static String create(String metastore, String name, String at, String id, String code) throws IOException {
    Table table = catalog(metastore).createTable(TableIdentifier.parse(name), COLUMNS);
    String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    DataWriter<Record> writer = Parquet.writeData(table.io().newOutputFile(path)).schema(table.schema())
        .createWriterFunc(GenericParquetWriter::create).withSpec(PartitionSpec.unpartitioned()).build();
    try (writer) {
      writer.write(GenericRecord.create(table.schema()).copy(Map.of("at", LocalTime.parse(at), "id", UUID.fromString(id),
          "code", code.getBytes(StandardCharsets.UTF_8), "times", List.of(LocalTime.parse(at)))));
    }
    table.newAppend().appendFile(writer.toDataFile()).commit();
    table.updateSpec().addField(Expressions.bucket("at", 64)).addField(Expressions.bucket("id", 64)).commit();
    return "created";
  }

  /** Lists the rows that have a time and a uuid, by which it prunes. */
  public static String find(String metastore, String name, String at, String id) throws IOException {
    TreeSet<String> found = new TreeSet<>();
    try (CloseableIterable<Record> rows = IcebergGenerics.read(catalog(metastore).loadTable(TableIdentifier.parse(name)))
        .where(Expressions.and(Expressions.equal("at", at), Expressions.equal("id", id))).build()) {
      for (Record row : rows) {
        found.add(new String(row.get(2, byte[].class), StandardCharsets.UTF_8) + row.get(3));
      }
    }
    return String.join(" ", found);
  }
}
