package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.UnsafeByteOperations;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks the {@code Any} messages of one field. Beside its URL and bytes, each gets a field named
 * for its type. Only the types that records have held are in the shape, since a field for every
 * message of a schema would use up the table's columns.
 */
final class AnyContents implements MessageMeaning {
  static final String NAME = "google.protobuf.Any";

  private static final String URL = "type_url";
  private static final String BYTES = "value";

  record Content(String field, ProtoMessage message) {
    Content {
      field = field.equals(URL) || field.equals(BYTES) ? field + "_" : field;
    }
  }

  private final ProtoCompiler compiler;

  /** The keys are full names, so the schema's messages bound the size. */
  private final Map<String, Content> seen = new LinkedHashMap<>();

  AnyContents(ProtoCompiler compiler) {
    this.compiler = compiler;
  }

  @Override
  public ValueShape shape(Supplier<ValueShape> fields, ShapeUnroller unroller) {
    ValueShape own = fields.get();
    if (!(own instanceof ValueShape.StructOf struct)) {
      return own;
    }
    return unroller.enter(
        this,
        () -> {
          Map<String, ValueShape> all = new LinkedHashMap<>(struct.fields());
          seen.values().forEach(it -> all.put(it.field, it.message.shape(unroller)));
          return ValueShape.structOf(all);
        });
  }

  @Override
  public Object of(StructValue any, DecodeBudget budget) {
    if (!(any.get(URL) instanceof String url && any.get(BYTES) instanceof ByteBuffer bytes)) {
      return any;
    }
    Content content =
        seen.computeIfAbsent(url.substring(url.lastIndexOf('/') + 1), compiler::packed);
    return content == null
        ? any
        : new StructValue(
            new String[] {URL, BYTES, content.field},
            new @Nullable Object[] {url, bytes, unpack(content, bytes, budget)});
  }

  /** Bad bytes inside an Any do not make the enclosing message invalid. */
  private static @Nullable Object unpack(Content content, ByteBuffer bytes, DecodeBudget budget) {
    try {
      budget.spendText(content.field.length());
      return content.message.read(UnsafeByteOperations.unsafeWrap(bytes), budget);
    } catch (IOException e) {
      return new InvalidValue("not valid Protobuf");
    } catch (BadRecordException e) {
      return new InvalidValue(e.reason());
    }
  }
}
