package dev.thaw.codec.encode.binding;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/**
 * A column, or a nested part of one, that an encoder reads values from.
 *
 * @param path empty for the struct of top-level columns
 * @param type variant for whatever is {@link UntypedValues}
 */
public record SourceColumn(String path, Type type) {
  /** Refuses the types that no format has a place for. */
  public static SourceColumn of(String path, Type type) {
    SourceColumn source = new SourceColumn(path, type);
    source.check();
    return source;
  }

  public boolean is(TypeID... ids) {
    return List.of(ids).contains(type.typeId());
  }

  /** Whether each value carries its own type. A column of the type unknown has only nulls. */
  public boolean isUntyped() {
    return is(TypeID.VARIANT, TypeID.UNKNOWN);
  }

  public SourceColumn untyped() {
    return new SourceColumn(path, Types.VariantType.get());
  }

  public List<StructMember> members() {
    List<Types.NestedField> fields = type.asStructType().fields();
    return IntStream.range(0, fields.size())
        .mapToObj(
            i ->
                new StructMember(
                    fields.get(i).name(),
                    inner(fields.get(i).name(), fields.get(i).type()),
                    struct -> UntypedValues.open(((StructLike) struct).get(i, Object.class))))
        .toList();
  }

  public SourceColumn element() {
    return isUntyped() ? this : inner("element", type.asListType().elementType());
  }

  public SourceColumn key() {
    return isUntyped() ? this : inner("key", type.asMapType().keyType());
  }

  public SourceColumn value() {
    return isUntyped() ? this : inner("value", type.asMapType().valueType());
  }

  /** Reads the column where the schema has a nested type, which a string column holds as JSON. */
  public StructMember nested() {
    return is(TypeID.STRING)
        ? new StructMember(path, untyped(), text -> UntypedValues.parse(text.toString(), this))
        : itself();
  }

  /** Reads a map as a list of entries, which is how schemas hold keys that are not text. */
  public StructMember entries() {
    Types.StructType entry =
        Types.StructType.of(
            Types.NestedField.required(1, "key", key().type()),
            Types.NestedField.optional(2, "value", value().type()));
    GenericRecord template = GenericRecord.create(entry);
    return new StructMember(
        path,
        new SourceColumn(path, Types.ListType.ofRequired(3, entry)),
        map -> {
          List<StructLike> entries = new ArrayList<>();
          for (Map.Entry<?, ?> pair : ((Map<?, ?>) map).entrySet()) {
            StructLike copy = template.copy();
            copy.set(0, pair.getKey());
            copy.set(1, pair.getValue());
            entries.add(copy);
          }
          return entries;
        });
  }

  /** Returns this column as the only member of an imagined struct. */
  public StructMember itself() {
    return new StructMember(path.substring(path.lastIndexOf('.') + 1), this, UntypedValues::open);
  }

  /** Returns the top-level column if there is just one, and otherwise {@link #itself}. */
  public StructMember unwrapped() {
    return path.isEmpty() && type.isStructType() && members().size() == 1
        ? members().get(0)
        : itself();
  }

  public String typeName() {
    return type.isNestedType() ? type.typeId().name().toLowerCase(Locale.ROOT) : type.toString();
  }

  /** Returns the name that messages use. */
  @Override
  public String toString() {
    return path.isEmpty() ? "the row" : "column " + path;
  }

  private SourceColumn inner(String name, Type inner) {
    return new SourceColumn(path.isEmpty() ? name : path + "." + name, inner);
  }

  private void check() {
    switch (type.typeId()) {
      case STRUCT -> members().forEach(member -> member.source().check());
      case LIST -> element().check();
      case MAP -> List.of(key(), value()).forEach(SourceColumn::check);
      case GEOMETRY, GEOGRAPHY ->
          throw new MismatchException(
              "%s is of type %s, which cannot be rebuilt".formatted(this, typeName()), "columns");
      default -> {}
    }
  }
}
