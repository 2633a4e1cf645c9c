package dev.thaw.codec.rebuild.source;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.iceberg.StructLike;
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

  /** Whether only each value tells its type. */
  public boolean isUntyped() {
    return type.isVariantType();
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
                    struct -> ((StructLike) struct).get(i, Object.class)))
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

  /** The top-level column if there is just one, and otherwise this whole source. */
  public Member unwrapped() {
    return path.isEmpty() && type.isStructType() && members().size() == 1
        ? members().get(0)
        : new Member(path, this, value -> value);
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
