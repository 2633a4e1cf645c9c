package dev.thaw.codec.rebuild.source;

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
 * A column, or a part of one, that values come from.
 *
 * @param path empty for the struct of top-level columns
 * @param type variant for whatever is {@link Untyped}
 */
public record Source(String path, Type type) {
  /** Refuses the types that no format has a place for. */
  public static Source of(String path, Type type) {
    Source source = new Source(path, type);
    source.check();
    return source;
  }

  public boolean is(TypeID... ids) {
    return List.of(ids).contains(type.typeId());
  }

  /** Whether only each value tells its type. A column of the type unknown has only nulls. */
  public boolean isUntyped() {
    return is(TypeID.VARIANT, TypeID.UNKNOWN);
  }

  public Source untyped() {
    return new Source(path, Types.VariantType.get());
  }

  /** Of a struct. */
  public List<Member> members() {
    List<Types.NestedField> fields = type.asStructType().fields();
    return IntStream.range(0, fields.size())
        .mapToObj(
            i ->
                new Member(
                    fields.get(i).name(),
                    inner(fields.get(i).name(), fields.get(i).type()),
                    struct -> Untyped.open(((StructLike) struct).get(i, Object.class))))
        .toList();
  }

  /** Of a list. */
  public Source element() {
    return isUntyped() ? this : inner("element", type.asListType().elementType());
  }

  /** Of a map. */
  public Source key() {
    return isUntyped() ? this : inner("key", type.asMapType().keyType());
  }

  /** Of a map. */
  public Source value() {
    return isUntyped() ? this : inner("value", type.asMapType().valueType());
  }

  /** For a schema that has something nested here. A string column holds that as JSON. */
  public Member nested() {
    return is(TypeID.STRING)
        ? new Member(path, untyped(), text -> Untyped.parse(text.toString(), this))
        : itself();
  }

  /** A map as the list of its keys and values, which is how schemas hold keys that are not text. */
  public Member entries() {
    Types.StructType entry =
        Types.StructType.of(
            Types.NestedField.required(1, "key", key().type()),
            Types.NestedField.optional(2, "value", value().type()));
    GenericRecord template = GenericRecord.create(entry);
    return new Member(
        path,
        new Source(path, Types.ListType.ofRequired(3, entry)),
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

  /** This source as a member of an imagined struct that has no other. */
  public Member itself() {
    return new Member(path.substring(path.lastIndexOf('.') + 1), this, Untyped::open);
  }

  /** The top-level column if there is just one, and otherwise this whole source. */
  public Member unwrapped() {
    return path.isEmpty() && type.isStructType() && members().size() == 1
        ? members().get(0)
        : itself();
  }

  public String typeName() {
    return type.isNestedType() ? type.typeId().name().toLowerCase(Locale.ROOT) : type.toString();
  }

  /** As messages name it. */
  @Override
  public String toString() {
    return path.isEmpty() ? "the row" : "column " + path;
  }

  private Source inner(String name, Type inner) {
    return new Source(path.isEmpty() ? name : path + "." + name, inner);
  }

  private void check() {
    switch (type.typeId()) {
      case STRUCT -> members().forEach(member -> member.source().check());
      case LIST -> element().check();
      case MAP -> List.of(key(), value()).forEach(Source::check);
      case GEOMETRY, GEOGRAPHY ->
          throw new Mismatch(
              "%s is of type %s, which cannot be rebuilt".formatted(this, typeName()), "columns");
      default -> {}
    }
  }
}
