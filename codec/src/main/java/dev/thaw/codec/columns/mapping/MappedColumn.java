package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.StrictUtf8;
import dev.thaw.codec.value.ValueShape;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code columns:}.
 *
 * @param name of a column, or the path of a nested field that is typed in place
 * @param type absent if the column has the type of what it reads. For a header, that is a string
 */
public record MappedColumn(String name, FieldPath from, Optional<DeclaredType> type) {

  public MappedColumn {
    if (from.root() == FieldPath.Root.HEADERS && type.isEmpty()) {
      type = Optional.of(new DeclaredType(ValueShape.STRING.type(), TimeFormat.AUTO));
    }
  }

  /** Whether the entry types a nested field where it is, and makes no column of its own. */
  public boolean isInPlace() {
    return name.contains(".") || name.contains("[");
  }

  ValueShape.Declared declaredShape() {
    return new ValueShape.Declared(new ValueShape.Scalar(type.orElseThrow().type()));
  }

  /** {@code whole} is the key or value that {@code found} is part of. */
  DeclaredValue cast(Object found, @Nullable Object whole) {
    return new DeclaredValue(
        declaredShape().scalar(), type.orElseThrow().cast(found, whole, from.steps()), found);
  }

  @Nullable Object header(EncodedRecord record) {
    byte[] bytes = record.header((String) from.steps().get(0));
    if (bytes == null) {
      return null;
    }
    Type.TypeID kind = type.orElseThrow().type().typeId();
    return kind == Type.TypeID.BINARY || (kind == Type.TypeID.UUID && bytes.length == 16)
        ? ByteBuffer.wrap(bytes)
        : StrictUtf8.decode(bytes, 0, bytes.length);
  }
}
