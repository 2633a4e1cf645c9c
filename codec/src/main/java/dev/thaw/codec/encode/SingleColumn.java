package dev.thaw.codec.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.MismatchException;
import dev.thaw.codec.encode.binding.PlainText;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import java.util.function.Function;
import org.apache.iceberg.types.Type.TypeID;

/** Writes the formats {@code bytes} and {@code string}, which hold one column and no schema. */
final class SingleColumn {
  private SingleColumn() {}

  static BodyWriter bytes(SourceColumn source) {
    StructMember only = source.unwrapped();
    if (only.source().is(TypeID.STRING)) {
      return text(source);
    } else if (!only.source().is(TypeID.BINARY, TypeID.FIXED)) {
      throw unsupported(only.source(), "bytes needs one binary, fixed or string column");
    }
    return writer(only, PlainText::bytesOf);
  }

  static BodyWriter text(SourceColumn source) {
    StructMember only = source.unwrapped();
    if (!only.source().type().isPrimitiveType()) {
      throw unsupported(only.source(), "string needs one column of a primitive type");
    }
    return writer(only, value -> PlainText.of(value).getBytes(UTF_8));
  }

  private static BodyWriter writer(StructMember only, Function<Object, byte[]> bytes) {
    return (value, out) -> out.write(bytes.apply(only.require(value)));
  }

  private static MismatchException unsupported(SourceColumn source, String need) {
    return new MismatchException(
        "%s is of type %s, but the format %s".formatted(source, source.typeName(), need),
        "format",
        "columns");
  }
}
