package dev.thaw.codec.columns.table;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;

/** The writer schemas in one version of a table's properties. */
public final class KeptSchemas {
  public static final KeptSchemas NONE = new KeptSchemas(Map.of());

  /** The total is limited because every commit writes all properties again. */
  private static final int MAX_CHARS = 2 << 20;

  private final Map<String, String> properties;
  private final Map<String, List<KeptSchema>> byName;

  private KeptSchemas(Map<String, String> properties) {
    this.properties = properties;
    byName =
        properties.entrySet().stream()
            .flatMap(entry -> KeptSchema.parse(entry.getKey(), entry.getValue()).stream())
            .sorted(Comparator.comparing(KeptSchema::since).thenComparing(KeptSchema::property))
            .collect(groupingBy(KeptSchema::name));
  }

  /**
   * Returns the schema that an id stood for at that time, or else the first that it ever stood for.
   *
   * @param context absent to accept any context
   */
  public Optional<KeptSchema> at(String name, String side, Optional<String> context, Instant time) {
    KeptSchema found = null;
    for (KeptSchema kept : byName.getOrDefault(name, List.of())) {
      if (kept.sides().contains(side)
          && (context.isEmpty() || kept.id().equals(KeptSchema.idOf(name, context.get())))
          && (found == null || !kept.since().isAfter(time))) {
        found = kept;
      }
    }
    return Optional.ofNullable(found);
  }

  /** Returns the table's schemas, as this same instance if they have not changed. */
  public KeptSchemas update(TableMetadata table) {
    Map<String, String> current = propertiesOf(table);
    return current.equals(properties) ? this : new KeptSchemas(current);
  }

  /** Returns the metadata with those of the schemas that are new and that there is room for. */
  static TableMetadata add(TableMetadata table, List<KeptSchema> schemas) {
    TableMetadata result = table;
    for (KeptSchema schema : schemas) {
      String old = result.properties().get(schema.property());
      Optional<String> json =
          old == null
              ? Optional.of(schema.toJson()).filter(hasRoomIn(result))
              : KeptSchema.parse(schema.property(), old)
                  .filter(kept -> !kept.sides().containsAll(schema.sides()))
                  .map(kept -> kept.alsoFor(schema.sides()).toJson());
      if (json.isPresent()) {
        result =
            TableMetadata.buildFrom(result)
                .setProperties(Map.of(schema.property(), json.get()))
                .build();
      }
    }
    return result;
  }

  private static Predicate<String> hasRoomIn(TableMetadata table) {
    long used = propertiesOf(table).values().stream().mapToLong(String::length).sum();
    return json -> used + json.length() <= MAX_CHARS;
  }

  private static Map<String, String> propertiesOf(TableMetadata table) {
    return table.properties().entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(KeptSchema.PREFIX))
        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
