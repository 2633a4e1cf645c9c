package dev.thaw.storage.table.generic.parquet;

import static java.util.stream.Collectors.joining;

import dev.thaw.storage.failure.UnreadableColumnException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Finds a table's fields in one file: by id, or else by the table's name mapping. Without either,
 * it goes by name, because Iceberg's library would go by position and swap columns silently.
 */
public final class FieldMatcher {
  private final @Nullable NameMapping mapping;
  private final Collection<Schema> schemas;

  /** These are needed only for a file without ids, in a table without a mapping. */
  private @Nullable Map<Integer, Set<String>> pastNames;

  public FieldMatcher(@Nullable NameMapping mapping, Collection<Schema> schemas) {
    this.mapping = mapping;
    this.schemas = schemas;
  }

  /** Returns the fields that the group has among {@code ids}, by id. */
  Map<Integer, Type> find(GroupType group, Collection<Integer> ids) {
    Map<Integer, Type> found = new HashMap<>();
    Map<String, Type> byName = new HashMap<>();
    for (Type field : group.getFields()) {
      if (field.getId() != null) {
        found.put(field.getId().intValue(), field);
      } else {
        byName.put(field.getName(), field);
      }
    }
    for (int id : ids) {
      if (!byName.isEmpty() && !found.containsKey(id)) {
        List<String> names = names(id).stream().filter(byName::containsKey).sorted().toList();
        if (names.size() > 1) {
          throw new IllegalArgumentException(
              "its columns %s have no ids, and are names of one column of the table"
                  .formatted(names));
        }
        names.forEach(name -> found.put(id, byName.get(name)));
      }
    }
    return found;
  }

  /**
   * Refuses an unknown name in a file without ids or a mapping. Its column would seem all null.
   *
   * @param struct the field that the group stands for, or null for the whole row
   */
  void requireKnownNames(GroupType group, List<String> path, @Nullable NestedField struct) {
    if (mapping != null || group.getFields().stream().anyMatch(field -> field.getId() != null)) {
      return;
    }
    List<Types.StructType> versions =
        schemas.stream()
            .map(schema -> struct == null ? schema.asStruct() : schema.findType(struct.fieldId()))
            .filter(Types.StructType.class::isInstance)
            .map(Types.StructType.class::cast)
            .toList();
    for (Type field : group.getFields()) {
      if (versions.stream().allMatch(version -> version.field(field.getName()) == null)) {
        throw UnreadableColumnException.of(
            Stream.concat(path.stream(), Stream.of(field.getName())).collect(joining(".")),
            new IllegalArgumentException(
                "it has none of the table's field ids, and the table has no column of that name."
                    + " Set the table's property "
                    + TableProperties.DEFAULT_NAME_MAPPING));
      }
    }
  }

  private Set<String> names(int id) {
    if (mapping == null) {
      return pastNames().getOrDefault(id, Set.of());
    }
    MappedField field = mapping.find(id);
    return field == null ? Set.of() : field.names();
  }

  /** A name stays with the first field that had it, so a dropped column does not come back. */
  private Map<Integer, Set<String>> pastNames() {
    if (pastNames == null) {
      Map<Integer, Set<String>> names = new HashMap<>();
      Set<String> taken = new HashSet<>();
      for (Schema schema :
          schemas.stream().sorted(Comparator.comparingInt(Schema::schemaId)).toList()) {
        for (Map.Entry<Integer, String> path : schema.idToName().entrySet()) {
          if (taken.add(path.getValue())) {
            int id = path.getKey();
            names.computeIfAbsent(id, same -> new HashSet<>()).add(schema.findField(id).name());
          }
        }
      }
      pastNames = names;
    }
    return pastNames;
  }
}
