package dev.thaw.storage.table.layout;

import static dev.thaw.storage.table.layout.TableLayout.ABSENT;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.layout.TableLayout.Role;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Turns a layout's names into one table's field ids, and checks their types. */
final class LayoutBinder {
  /** Bufstream keeps these beside a message's fields. */
  private static final Set<String> NO_FIELDS = Set.of("__raw__", "__prefix__");

  private final TableColumns table;
  private final LayoutNames names;
  private final Map<KafkaColumn, String> configured;
  private final String topic;
  private final boolean topicIsNamed;
  private final Map<KafkaColumn, NestedField> found = new EnumMap<>(KafkaColumn.class);
  private final Map<KafkaColumn, NestedField> decoded = new EnumMap<>(KafkaColumn.class);

  LayoutBinder(TableColumns table, LayoutNames names, LayoutSettings settings, String topic) {
    this.table = table;
    this.names = names;
    this.configured = settings.columns();
    this.topic = settings.topicName().orElse(topic);
    this.topicIsNamed = settings.topicName().isPresent();
  }

  BoundLayout bind() {
    for (KafkaColumn column : KafkaColumn.values()) {
      locate(column);
    }
    if (topicIsNamed && !found.containsKey(KafkaColumn.TOPIC)) {
      throw new UnusableTableException(
          "`layout.topic-name` picks rows of table %s by a column. Name it in `layout.topic`"
              .formatted(table.table()));
    }
    if (names.valueStandsAlone && !configured.containsKey(KafkaColumn.VALUE) && !valueIsAlone()) {
      found.remove(KafkaColumn.VALUE);
      decoded.remove(KafkaColumn.VALUE);
    }
    Optional<TableLayout.Topic> rows =
        Optional.ofNullable(found.get(KafkaColumn.TOPIC))
            .map(field -> new TableLayout.Topic(field.fieldId(), topic));
    Optional<TypedPayload> value = typed(KafkaColumn.VALUE).or(this::otherColumns);
    TableLayout layout =
        new TableLayout(fieldIds(), ticksPerMilli(), rows, typed(KafkaColumn.KEY), value);
    return new BoundLayout(names.writer, layout, losses(layout));
  }

  private Map<Role, Integer> fieldIds() {
    Map<Role, Integer> ids = new EnumMap<>(Role.class);
    ids.put(Role.PARTITION, id(KafkaColumn.PARTITION));
    ids.put(Role.OFFSET, id(KafkaColumn.OFFSET));
    ids.put(Role.TIMESTAMP, id(KafkaColumn.TIMESTAMP));
    ids.put(Role.TIMESTAMP_TYPE, id(KafkaColumn.TIMESTAMP_TYPE));
    ids.put(Role.KEY, id(KafkaColumn.KEY));
    ids.put(Role.VALUE, id(KafkaColumn.VALUE));
    NestedField headers = found.get(KafkaColumn.HEADERS);
    if (headers != null) {
      List<NestedField> header = KafkaColumn.headerFields(headers.type());
      ids.put(Role.HEADERS, headers.fieldId());
      ids.put(Role.HEADER_KEY, header.get(0).fieldId());
      ids.put(Role.HEADER_VALUE, header.get(1).fieldId());
      ids.put(Role.HEADER_KEY_BYTES, KafkaColumn.headerKeyBytes(headers.type()).orElse(ABSENT));
    }
    return ids;
  }

  private void locate(KafkaColumn column) {
    Optional<NestedField> named =
        Optional.ofNullable(configured.get(column))
            .map(name -> table.require(name, "layout." + column));
    Optional<NestedField> field = named.or(() -> first(names.names(column)));
    if (column == KafkaColumn.KEY || column == KafkaColumn.VALUE) {
      field
          .filter(raw -> KafkaColumn.holdsBytes(raw.type()))
          .ifPresent(raw -> found.put(column, raw));
      named
          .or(() -> first(names.typedNames(column)))
          .filter(typed -> typed.fieldId() != id(column))
          .ifPresent(typed -> decoded.put(column, typed));
    } else if (field.isPresent()) {
      Type type = field.get().type();
      if (!column.accepts(type)) {
        String name = table.name(field.get().fieldId());
        throw new UnusableTableException(
            "column %s of table %s has the type %s, but as %s it must be %s. Name another column in `layout.%s`"
                .formatted(name, table.table(), type, column, column.types, column));
      }
      found.put(column, field.get());
    }
  }

  private Optional<NestedField> first(List<String> candidates) {
    return candidates.stream().flatMap(name -> table.firstNamed(name).stream()).findFirst();
  }

  private int id(KafkaColumn column) {
    NestedField field = found.get(column);
    return field == null ? ABSENT : field.fieldId();
  }

  private boolean valueIsAlone() {
    NestedField value = found.getOrDefault(KafkaColumn.VALUE, decoded.get(KafkaColumn.VALUE));
    return value != null && table.firstBeside(value.fieldId()).stream().allMatch(this::isTaken);
  }

  private Optional<TypedPayload> typed(KafkaColumn column) {
    NestedField field = decoded.get(column);
    if (field == null || !field.type().isStructType()) {
      return Optional.ofNullable(field).map(whole -> TypedPayload.of(whole.fieldId()));
    }
    List<Integer> fields =
        field.type().asStructType().fields().stream()
            .filter(child -> !NO_FIELDS.contains(child.name()))
            .map(NestedField::fieldId)
            .toList();
    return fields.isEmpty()
        ? Optional.empty()
        : Optional.of(new TypedPayload(field.fieldId(), fields));
  }

  private Optional<TypedPayload> otherColumns() {
    if (found.containsKey(KafkaColumn.VALUE)) {
      return Optional.empty();
    }
    Stream<NestedField> others = table.schema().columns().stream().filter(each -> !isTaken(each));
    return Optional.of(TypedPayload.ofFields(others.map(NestedField::fieldId).toList()));
  }

  /** Whether a top-level column is or contains a record's metadata, not a field of its value. */
  private boolean isTaken(NestedField column) {
    Set<Integer> inside = TypeUtil.indexById(Types.StructType.of(column)).keySet();
    // In a table that never was a topic, the column that gives the time is data like any other.
    boolean fromKafka = found.containsKey(KafkaColumn.OFFSET);
    return column.name().matches(names.metadata)
        || Stream.concat(found.entrySet().stream(), decoded.entrySet().stream())
            .filter(entry -> fromKafka || entry.getKey() == KafkaColumn.HEADERS)
            .anyMatch(entry -> inside.contains(entry.getValue().fieldId()));
  }

  /** Returns 0 for a date, whose days are no whole number of ticks. Statistics are then unused. */
  private long ticksPerMilli() {
    NestedField timestamp = found.get(KafkaColumn.TIMESTAMP);
    return switch (timestamp == null ? Type.TypeID.LONG : timestamp.type().typeId()) {
      case TIMESTAMP -> 1000;
      case TIMESTAMP_NANO -> 1_000_000;
      case DATE -> 0;
      default -> 1;
    };
  }

  private List<String> losses(TableLayout layout) {
    Set<String> losses = new LinkedHashSet<>();
    if (layout.key() == ABSENT && layout.typedKey().isEmpty()) {
      losses.add("keys");
    }
    NestedField headers = found.get(KafkaColumn.HEADERS);
    if (headers == null || headers.type().isMapType()) {
      losses.add(headers == null ? "headers" : "the order and repeats of headers");
    }
    if (layout.typedValue().filter(payload -> payload.column() == ABSENT).isPresent()) {
      losses.add("tombstones");
    }
    if (layout.timestamp() == ABSENT) {
      losses.add("timestamps");
    }
    for (KafkaColumn column : List.of(KafkaColumn.KEY, KafkaColumn.VALUE)) {
      NestedField field = found.get(column);
      if (field != null && field.type().typeId() == Type.TypeID.STRING) {
        losses.add(column + "s that are not UTF-8");
      }
    }
    losses.addAll(names.losses);
    return List.copyOf(losses);
  }
}
