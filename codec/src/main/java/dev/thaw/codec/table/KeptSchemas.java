package dev.thaw.codec.table;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.format.WriterSchema;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;

/** The writer schemas in one version of a table's properties. */
public final class KeptSchemas {
  public static final KeptSchemas NONE = new KeptSchemas(Map.of());

  /** Every commit writes all properties again. */
  private static final int MAX_CHARS = 2 << 20;

  private final Map<String, String> properties;
  private final Map<String, List<KeptSchema>> byId;

  private KeptSchemas(Map<String, String> properties) {
    this.properties = properties;
    byId =
        properties.entrySet().stream()
            .flatMap(entry -> KeptSchema.parse(entry.getKey(), entry.getValue()).stream())
            .sorted(Comparator.comparing(KeptSchema::since).thenComparing(KeptSchema::property))
            .collect(groupingBy(KeptSchema::id));
  }

  /** The one that the id stood for at that time, or else the first that it ever did. */
  public Optional<WriterSchema> at(String id, Instant time) {
    KeptSchema found = null;
    for (KeptSchema kept : byId.getOrDefault(id, List.of())) {
      if (found == null || !kept.since().isAfter(time)) {
        found = kept;
      }
    }
    return Optional.ofNullable(found).map(KeptSchema::schema);
  }

  /** This instance, unless the table's are different. */
  KeptSchemas update(TableMetadata table) {
    Map<String, String> current = propertiesOf(table);
    return current.equals(properties) ? this : new KeptSchemas(current);
  }

  /** The metadata with each of them that is new and that there is room for. */
  static TableMetadata add(TableMetadata table, List<KeptSchema> schemas) {
    TableMetadata result = table;
    for (KeptSchema schema : schemas) {
      if (!result.properties().containsKey(schema.property())) {
        String json = schema.toJson();
        if (json.length() + propertiesOf(result).values().stream().mapToLong(String::length).sum()
            <= MAX_CHARS) {
          result =
              TableMetadata.buildFrom(result)
                  .setProperties(Map.of(schema.property(), json))
                  .build();
        }
      }
    }
    return result;
  }

  private static Map<String, String> propertiesOf(TableMetadata table) {
    return table.properties().entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(KeptSchema.PREFIX))
        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
