package dev.thaw.codec.mapping;

import dev.thaw.codec.convert.DeclaredType;
import dev.thaw.codec.convert.TimeFormat;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Utf8;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * A column of {@code columns:}.
 *
 * @param type absent if the column has the type of what it reads. A header has none, so it is then
 *     a string
 */
public record MappedColumn(String name, FieldPath from, Optional<DeclaredType> type) {

  public MappedColumn {
    if (from.root() == FieldPath.Root.HEADERS && type.isEmpty()) {
      type = Optional.of(new DeclaredType(Shape.STRING.type(), TimeFormat.AUTO));
    }
  }

  public @Nullable Object read(@Nullable Object key, @Nullable Object value, EncodedRecord record) {
    Object found =
        switch (from.root()) {
          case KEY -> from.valueIn(key);
          case VALUE -> from.valueIn(value);
          case HEADERS -> header(record);
        };
    return found == null || type.isEmpty()
        ? found
        : type.get().cast(found, from.root() == FieldPath.Root.KEY ? key : value);
  }

  private @Nullable Object header(EncodedRecord record) {
    byte[] bytes = record.header((String) from.steps().get(0));
    if (bytes == null) {
      return null;
    }
    return takesBytes(bytes.length) ? ByteBuffer.wrap(bytes) : Utf8.decode(bytes, 0, bytes.length);
  }

  private boolean takesBytes(int length) {
    Type.TypeID kind = type.orElseThrow().type().typeId();
    return kind == Type.TypeID.BINARY || (kind == Type.TypeID.UUID && length == 16);
  }
}
