import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;

/** Deletes rows by equality, as Flink does and Spark's SQL cannot. Spark calls it through java_method. */
public final class EqualityDeletes {
  private EqualityDeletes() {}

  /** Deletes the rows of a table with no partitions in which an INT column has a value. */
  public static String delete(String metastore, String name, String column, int value) throws IOException {
    Table table = CatalogUtil.buildIcebergCatalog("hive", Map.of("type", "hive", "uri", metastore), null).loadTable(TableIdentifier.parse(name));
    Schema key = table.schema().select(column);
    String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".avro");
    EqualityDeleteWriter<Record> writer = Avro.writeDeletes(table.io().newOutputFile(path)).createWriterFunc(DataWriter::create)
        .rowSchema(key).withSpec(table.spec()).equalityFieldIds(key.findField(column).fieldId()).buildEqualityWriter();
    try (writer) {
      writer.write(GenericRecord.create(key).copy(column, value));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    return "deleted";
  }
}
