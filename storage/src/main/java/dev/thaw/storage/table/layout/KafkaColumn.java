package dev.thaw.storage.table.layout;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/** The columns that a config can name. These are the keys of a {@code layout:} block. */
public enum KafkaColumn {
  TOPIC("a string"),
  PARTITION("an int or a long"),
  OFFSET("an int or a long"),
  TIMESTAMP("a timestamp, a date, or milliseconds as a long"),
  TIMESTAMP_TYPE("an int or a string"),
  KEY("any"),
  VALUE("any"),
  HEADERS("a list of (key, value) or a map, of strings or binaries");

  private static final Set<TypeID> TIME_TYPES =
      Set.of(TypeID.LONG, TypeID.TIMESTAMP, TypeID.TIMESTAMP_NANO, TypeID.DATE);

  final String types;

  KafkaColumn(String types) {
    this.types = types;
  }

  public boolean accepts(Type type) {
    return switch (this) {
      case TOPIC -> type.typeId() == TypeID.STRING;
      case PARTITION, OFFSET -> isInteger(type);
      case TIMESTAMP -> TIME_TYPES.contains(type.typeId());
      case TIMESTAMP_TYPE -> isInteger(type) || type.typeId() == TypeID.STRING;
      case KEY, VALUE -> true;
      case HEADERS ->
          headerFields(type).size() == 2
              && headerFields(type).stream().allMatch(field -> holdsBytes(field.type()));
    };
  }

  /** Finds a header's key and value fields by those names, or else by their order. */
  static List<Types.NestedField> headerFields(Type headers) {
    if (headers.isMapType()) {
      return headers.asMapType().fields();
    }
    if (!headers.isListType() || !headers.asListType().elementType().isStructType()) {
      return List.of();
    }
    Types.StructType header = headers.asListType().elementType().asStructType();
    Types.NestedField key = header.caseInsensitiveField("key");
    Types.NestedField value = header.caseInsensitiveField("value");
    return key != null && value != null ? List.of(key, value) : header.fields();
  }

  /** Finds the field for header keys that are not UTF-8. A copy of an archive has it too. */
  static Optional<Integer> headerKeyBytes(Type headers) {
    return headers instanceof Types.ListType list
            && list.elementType() instanceof Types.StructType header
        ? Optional.ofNullable(header.field(ThawLayout.HEADER_KEY_BYTES))
            .filter(field -> field.type().typeId() == TypeID.BINARY)
            .map(Types.NestedField::fieldId)
        : Optional.empty();
  }

  static boolean holdsBytes(Type type) {
    return type.typeId() == TypeID.BINARY || type.typeId() == TypeID.STRING;
  }

  private static boolean isInteger(Type type) {
    return type.typeId() == TypeID.INTEGER || type.typeId() == TypeID.LONG;
  }

  /** Returns the key as the config file spells it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
