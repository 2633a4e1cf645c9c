package dev.thaw.integration.support;

import static java.util.stream.Collectors.joining;

import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;

/** Iceberg's own REST client and reader, as a SQL engine has them. */
public final class Engine implements AutoCloseable {
  public final RESTCatalog catalog = new RESTCatalog();

  public Engine(TestThaw thaw, Map<String, String> extra) {
    Map<String, String> properties = new HashMap<>(extra);
    properties.putIfAbsent("uri", thaw.catalogUri());
    properties.put("io-impl", SyncingFileIO.class.getName());
    properties.put("rest.client.max-retries", "1");
    catalog.initialize("engine", properties);
  }

  public static String name(TestTopic topic) {
    return topic.name().replace('-', '_');
  }

  public Table load(String view, TestTopic topic) {
    return load(view + "." + name(topic));
  }

  public Table load(String name) {
    return catalog.loadTable(TableIdentifier.parse(name));
  }

  public List<String> tables(String view) {
    return catalog.listTables(Namespace.of(view)).stream().map(TableIdentifier::name).toList();
  }

  public List<SeenRecord> records(String view, TestTopic topic) {
    return records(load(view, topic));
  }

  /** With any repeats, in the order of partitions and offsets. */
  public static List<SeenRecord> records(Table table) {
    return rows(table).stream()
        .map(Engine::seen)
        .sorted(
            Comparator.comparingInt(SeenRecord::partition).thenComparingLong(SeenRecord::offset))
        .toList();
  }

  public static List<Record> rows(Table table) {
    return all(IcebergGenerics.read(table).build());
  }

  /** Some columns of each row as text, sorted. A name may have dots. */
  public static List<String> select(Table table, String... columns) {
    List<FieldAccessor> cells =
        Stream.of(columns)
            .map(
                column ->
                    FieldAccessor.of(table.schema(), table.schema().findField(column).fieldId()))
            .toList();
    return rows(table).stream()
        .map(
            row ->
                cells.stream()
                    .map(
                        cell ->
                            cell.get(row) instanceof ByteBuffer bytes
                                ? Utils.utf8(bytes)
                                : String.valueOf(cell.get(row)))
                    .collect(joining(" ")))
        .sorted()
        .toList();
  }

  /** The data files that are not the archive's. */
  public static List<DataFile> scratchFiles(Table table) {
    return all(table.newScan().planFiles()).stream()
        .map(FileScanTask::file)
        .filter(file -> file.location().contains("/thaw.scratch/"))
        .toList();
  }

  public static long scratchRows(Table table) {
    return scratchFiles(table).stream().mapToLong(DataFile::recordCount).sum();
  }

  public static TableMetadata metadata(Table table) {
    return ((HasTableOperations) table).operations().current();
  }

  public static <T> List<T> all(CloseableIterable<T> items) {
    try (items) {
      return StreamSupport.stream(items.spliterator(), false).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    catalog.close();
  }

  private static SeenRecord seen(Record row) {
    return new SeenRecord(
        (Integer) row.getField("kafka_partition"),
        (Long) row.getField("kafka_offset"),
        (Long) row.getField("kafka_timestamp_ms"),
        row.getField("kafka_timestamp_type").equals(0)
            ? TimestampType.CREATE_TIME
            : TimestampType.LOG_APPEND_TIME,
        (ByteBuffer) row.getField("kafka_key"),
        (ByteBuffer) row.getField("kafka_value"),
        ((List<?>) row.getField("kafka_headers"))
            .stream()
                .map(Record.class::cast)
                .<Header>map(
                    header ->
                        new RecordHeader(
                            (String) header.getField("key"),
                            Utils.toNullableArray((ByteBuffer) header.getField("value"))))
                .toList());
  }
}
