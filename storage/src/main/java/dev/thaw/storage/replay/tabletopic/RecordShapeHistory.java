package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.load.PayloadEncoding;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.replay.load.RecordShapeFactory;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.table.layout.BoundLayout;
import dev.thaw.storage.table.layout.KafkaColumn;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The shapes of a table topic's records: today's, and those fixed for earlier offsets. */
final class RecordShapeHistory {
  /** Today's shape, the layout that it was made from, and its form in the ledger. */
  record Latest(BoundLayout found, RecordShape records, LedgerEntry.Shape stored) {}

  private final TableTopicContract contract;
  private final PayloadEncoders encoders;
  private final Map<LedgerEntry.Shape, RecordShape> earlier = new HashMap<>();
  private @Nullable Latest latest;

  RecordShapeHistory(TableTopicContract contract, PayloadEncoders encoders) {
    this.contract = contract;
    this.encoders = encoders;
  }

  /** Returns the shape of rows that get their offsets now. */
  Latest latest(Table table, Schema schema, LedgerEntry entry) {
    String json = SchemaParser.toJson(schema);
    // The ledger's choice stands, or replicas that found different versions of a subject would keep
    // undoing each other's.
    Optional<LedgerEntry.Shape> last =
        entry.shapes().stream()
            .reduce((older, newer) -> newer)
            .filter(shape -> shape.schema().equals(json) && !namesASchema());
    if (latest == null
        || !latest.stored.schema().equals(json)
        || !last.orElse(latest.stored).equals(latest.stored)) {
      TableColumns columns = new TableColumns(table, schema);
      BoundLayout found = layout(table, columns, entry.terms());
      RecordShape records =
          new RecordShapeFactory(encoders, contract.topic(), columns)
              .shape(
                  found.layout(), Optional.of(last.map(this::pinned).orElse(contract.rebuild())));
      latest =
          new Latest(
              found,
              records,
              new LedgerEntry.Shape(
                  json,
                  format(records.key()),
                  schemaId(records.key()),
                  format(records.value()),
                  schemaId(records.value())));
      earlier.clear();
    }
    return latest;
  }

  /** Call {@link #latest} first. */
  List<RecordShape> of(Table table, LedgerEntry entry) {
    Latest now = requireNonNull(latest);
    return entry.shapes().stream()
        .map(
            shape ->
                shape.equals(now.stored)
                    ? now.records
                    : earlier.computeIfAbsent(shape, same -> restore(table, shape, entry.terms())))
        .toList();
  }

  private RecordShape restore(
      Table table, LedgerEntry.Shape shape, LedgerEntry.FixedSettings fixed) {
    TableColumns columns =
        new TableColumns(
            table, EarlierSchemas.loosened(SchemaParser.fromJson(shape.schema()), table.schema()));
    return new RecordShapeFactory(encoders, contract.topic(), columns)
        .shape(layout(table, columns, fixed).layout(), Optional.of(pinned(shape)));
  }

  private RebuildSettings pinned(LedgerEntry.Shape shape) {
    return new RebuildSettings(
        pinned(contract.rebuild().key(), shape.keyFormat(), shape.keySchemaId()),
        pinned(contract.rebuild().value(), shape.valueFormat(), shape.valueSchemaId()));
  }

  private boolean namesASchema() {
    return Stream.concat(contract.rebuild().key().stream(), contract.rebuild().value().stream())
        .anyMatch(rule -> rule.schemaId().isPresent());
  }

  private BoundLayout layout(Table table, TableColumns columns, LedgerEntry.FixedSettings fixed) {
    OffsetSource offsets = OffsetSource.parse(fixed.offsets());
    LayoutSettings given = contract.read().layout();
    Optional<String> other =
        Optional.of(fixed.sourceTopic()).filter(name -> !name.equals(contract.topic()));
    LayoutSettings settings =
        new LayoutSettings(given.writer(), given.columns(), given.topicName().or(() -> other));
    if (offsets.kind() == OffsetSource.Kind.KAFKA_COLUMNS) {

      BoundLayout found =
          TopicIdentity.isRecordedIn(table)
              ? ThawLayout.require(table)
              : LayoutDetector.require(columns, settings, contract.topic());
      return new BoundLayout(found.writer(), found.layout().withoutEpochs(), found.losses());
    }
    int number =
        offsets.kind() == OffsetSource.Kind.COLUMN
            ? numberColumn(columns, offsets.column())
            : MetadataColumns.ROW_POSITION.fieldId();
    return new BoundLayout(
        "none",
        LayoutDetector.named(columns, settings, contract.topic()).layout().numberedBy(number),
        List.of());
  }

  private static int numberColumn(TableColumns columns, String name) {
    Types.NestedField column = columns.require(name, "offsets.column");
    if (!KafkaColumn.OFFSET.accepts(column.type())) {
      throw new UnusableTableException(
          "column %s of table %s has the type %s, but offsets must be an int or a long. Correct `offsets.column`"
              .formatted(name, columns.table(), column.type()));
    }
    return column.fieldId();
  }

  private static Optional<RebuildSettings.PayloadRule> pinned(
      Optional<RebuildSettings.PayloadRule> rule, String format, int schemaId) {
    return Arrays.stream(PayloadFormat.values())
        .filter(known -> known.toString().equals(format))
        .findFirst()
        .map(
            known ->
                rule.orElse(RebuildSettings.PayloadRule.DEFAULT)
                    .as(known, schemaId < 0 ? OptionalInt.empty() : OptionalInt.of(schemaId)));
  }

  private static String format(Optional<PayloadEncoding> side) {
    return side.map(encoded -> encoded.settings().format().toString()).orElse("");
  }

  private static int schemaId(Optional<PayloadEncoding> side) {
    return side.map(encoded -> encoded.schemaId().orElse(-1)).orElse(-1);
  }
}
