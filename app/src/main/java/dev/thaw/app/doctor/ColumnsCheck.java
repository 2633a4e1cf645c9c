package dev.thaw.app.doctor;

import static java.util.stream.Collectors.joining;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.inspect.ColumnSample;
import dev.thaw.storage.inspect.LatestStatus;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.write.ValueStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.kafka.clients.admin.Admin;

/** Shows the typed columns that a topic's records would get, and paths that match nothing. */
record ColumnsCheck(ThawConfig config, Admin admin, DoctorReport report) {
  private static final int MAX_ERRORS = 5;

  /** A problem is only a warning, since no record is lost or held up by its columns. */
  void run(ArchivedTopic topic, Optional<Catalog> catalog) {
    try (TopicReader reader = new TopicReader(config.kafka().clientProperties())) {
      Optional<Table> table =
          catalog
              .filter(open -> open.tableExists(topic.table()))
              .map(open -> open.loadTable(topic.table()))
              .filter(TopicIdentity::isRecordedIn);
      ColumnSample sample =
          ColumnSample.of(
              KafkaTopic.describe(admin, topic.name()),
              reader,
              table,
              topic,
              new SchemaRegistry(config.registry()));
      show(sample);
      if (sample.records() > 0) {
        topic.settings().bloomFilters().ifPresent(names -> checkBloomFilters(names, sample));
        topic
            .latest()
            .ifPresent(latest -> report.run(() -> LatestStatus.requireKey(topic, sample)));
      }
      if (topic.settings().store() == ValueStore.COLUMNS && sample.records() > 0) {
        showKeptBytes(sample);
      }
    } catch (RuntimeException e) {
      report.warn("cannot try its typed columns: %s", ErrorCauses.describe(e));
    }
  }

  private void show(ColumnSample sample) {
    if (sample.records() == 0) {
      report.note("it has no records yet to try its typed columns on");
      return;
    }
    report.ok("typed columns, by %,d of its newest records:", sample.records());
    sample.columns().forEach(column -> report.detail("%s", describe(column)));
    sample.errors().entrySet().stream()
        .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
        .limit(MAX_ERRORS)
        .forEach(
            error ->
                report.warn(
                    "%,d of them would get the kafka_error \"%s\"",
                    error.getValue(), error.getKey()));
    for (MappedColumn column : sample.paths().unmatched()) {
      report.warn(
          "columns.%s matches nothing: none of them has %s.%s",
          column.name(),
          column.from(),
          nearest(column.from().toString(), sample.paths().paths())
              .map(path -> " The nearest field is " + path)
              .orElse(""));
    }
    Schema ifNew = new Schema(sample.ifNew());
    Schema present = new Schema(sample.columns());
    for (int id : new TreeSet<>(present.idToName().keySet())) {
      NestedField better = ifNew.findField(present.findColumnName(id));
      if (better != null
          && isTime(better.type())
          && present.findType(id).isPrimitiveType()
          && !isTime(present.findType(id))) {
        report.note(
            "column %s holds times as %s. To compare them as times, declare it as %s",
            present.findColumnName(id).replace(".element", ""),
            present.findType(id),
            better.type());
      }
    }
  }

  private void checkBloomFilters(List<String> names, ColumnSample sample) {
    Schema schema =
        new Schema(
            Stream.concat(ThawLayout.SCHEMA.columns().stream(), sample.columns().stream())
                .toList());
    for (String name : names) {
      NestedField field = schema.findField(name);
      if (field == null) {
        report.warn(
            "bloom-filters names %s, which is no column. The nearest column is %s",
            name, nearestOf(name, BloomFilterColumns.candidates(schema)));
      } else if (BloomFilterColumns.leaf(schema, name).isEmpty()) {
        report.warn(
            "bloom-filters names %s, but a column of type %s can have no filter",
            name, describe(field.type()));
      }
    }
  }

  private void showKeptBytes(ColumnSample sample) {
    if (sample.keptBytes().isEmpty()) {
      report.ok("all of those records would be stored once");
    }
    sample
        .keptBytes()
        .forEach(
            (reason, count) ->
                report.note(
                    "%,d of those records would keep their bytes, because %s",
                    count, reason.sentence()));
  }

  private static Optional<String> nearest(String path, Set<String> paths) {
    List<String> fields =
        paths.stream().filter(field -> field.contains(".") || field.contains("[")).toList();
    return fields.isEmpty() ? Optional.empty() : Optional.of(nearestOf(path, fields));
  }

  /** A field of the same name at another depth is likelier to be meant than a typing error. */
  private static String nearestOf(String path, List<String> fields) {
    List<String> sameName =
        fields.stream().filter(field -> lastName(field).equalsIgnoreCase(lastName(path))).toList();
    return NearestWord.of(path, sameName.isEmpty() ? fields : sameName);
  }

  private static String lastName(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  private static boolean isTime(Type type) {
    return type instanceof Types.DateType || type instanceof Types.TimestampType;
  }

  /** Iceberg's own toString would add ids and "optional" to every field. */
  private static String describe(NestedField field) {
    return field.name() + " " + describe(field.type());
  }

  private static String describe(Type type) {
    return switch (type.typeId()) {
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(ColumnsCheck::describe)
              .collect(joining(", ", "struct<", ">"));
      case LIST -> "list<%s>".formatted(describe(type.asListType().elementType()));
      case MAP ->
          "map<%s, %s>"
              .formatted(type.asMapType().keyType(), describe(type.asMapType().valueType()));
      default -> type.toString();
    };
  }
}
