package dev.thaw.codec.json;

import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.connect.UnavailableValues;
import dev.thaw.codec.connect.WrittenValues;
import dev.thaw.codec.convert.Cast;
import dev.thaw.codec.convert.TimeFormat;
import dev.thaw.codec.format.Decoded;
import dev.thaw.codec.format.Reader;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads JSON as one JSON Schema's types. It checks none of that schema's other rules. */
public final class JsonSchemaReader implements Reader {
  private final ConnectKeywords connect = new ConnectKeywords();
  private final Shape shape;
  private final boolean isFromConnect;

  /** Throws if the text is not JSON. */
  public JsonSchemaReader(WriterSchema schema) {
    SchemaDocuments documents = new SchemaDocuments(schema);
    shape = new JsonSchemaShapes(documents, connect).of(documents.root());
    isFromConnect = ConnectKeywords.isFromConverter(documents.root().node());
  }

  @Override
  public Decoded read(ByteBuffer bytes) {
    Object value = conform(JsonReader.parse(bytes), shape, new Budget());
    if (value instanceof Invalid invalid) {
      throw new BadRecordException(invalid.reason());
    }
    return new Decoded(shape, value);
  }

  private @Nullable Object conform(@Nullable Object value, @Nullable Shape shape, Budget budget) {
    if (value == null || shape == null) {
      return null;
    } else if (value instanceof Invalid) {
      return value;
    }
    ConnectType logical = connect.typeOf(shape);
    if (logical != null) {
      Object meaning = logical.meaningOf(value, budget);
      return shape instanceof Shape.LogicalOf both
          ? new LogicalValue(
              meaning, Objects.requireNonNull(conform(value, both.written(), budget)))
          : meaning;
    } else if (shape instanceof Shape.Scalar scalar) {
      return Cast.to(scalar.type(), value, TimeFormat.AUTO);
    } else if (shape instanceof Shape.ListOf listOf && value instanceof List<?> list) {
      List<@Nullable Object> elements = new ArrayList<>(list.size());
      list.forEach(element -> elements.add(conform(element, listOf.element(), budget)));
      return elements;
    } else if (shape instanceof Shape.MapOf mapOf && value instanceof Struct object) {
      Map<String, @Nullable Object> map = object.asMap();
      map.replaceAll((name, inner) -> conform(inner, mapOf.value(), budget));
      return map;
    } else if (shape instanceof Shape.StructOf structOf && value instanceof Struct object) {
      return (isFromConnect ? UnavailableValues.marked(object) : object)
          .mapped((name, inner) -> conform(inner, structOf.fields().get(name), budget));
    }
    return WrittenValues.WRONG_TYPE;
  }
}
