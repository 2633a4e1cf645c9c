package dev.thaw.codec.encode.avro;

import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.decode.avro.ConnectProperties;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.ConnectCast;
import dev.thaw.codec.encode.binding.FieldBinding;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.encode.binding.UntypedValues;
import dev.thaw.codec.format.WriterSchema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Compiles an Avro schema and the columns into the writer of their records. */
public final class AvroPlan {
  private static final List<String> DURATION = List.of("months", "days", "millis");

  private record RecordUse(String record, SourceColumn source) {}

  private interface NullableWriter {
    void write(@Nullable Object value, Encoder out) throws IOException;
  }

  private final PlanningNotes notes;

  /** A record that is filled from JSON may hold itself, so its writer is planned only once. */
  private final Map<RecordUse, AvroWriter> untypedRecords = new HashMap<>();

  private AvroPlan(PlanningNotes notes) {
    this.notes = notes;
  }

  /** {@code isFramed} is true if the registry's prefix comes before the value. */
  public static BodyWriter of(
      WriterSchema writer, SourceColumn source, boolean isFramed, PlanningNotes notes) {
    Schema schema = AvroReader.parse(writer);
    AvroPlan plan = new AvroPlan(notes);
    List<Schema> choices = schema.isUnion() ? schema.getTypes() : List.of(schema);
    boolean hasRecord = choices.stream().anyMatch(it -> it.getType() == Schema.Type.RECORD);
    StructMember root = hasRecord ? source.itself() : source.unwrapped();
    AvroWriter top =
        schema.getType() == Schema.Type.RECORD
            ? plan.record(schema, source)
            : plan.writer(schema, root.source());
    NullableWriter rootWriter = nullable(schema, root.source(), top);
    BodyWriter body =
        (value, out) ->
            rootWriter.write(root.get(value), EncoderFactory.get().directBinaryEncoder(out, null));
    return isFramed && schema.getType() == Schema.Type.BYTES ? withoutLength(body) : body;
  }

  AvroWriter writer(Schema schema, SourceColumn source) {
    Function<Object, Object> written =
        schema.getLogicalType() == null && ConnectProperties.typeOf(schema) != null
            ? ConnectCast.of(
                ConnectProperties.nameOf(schema), ConnectProperties.parametersOf(schema), source)
            : null;
    if (written != null) {
      AvroWriter plain = writer(schema, source.untyped());
      return (value, out) -> plain.write(written.apply(value), out);
    }
    return switch (schema.getType()) {
      case UNION -> new AvroUnion(schema, this, notes).writer(source);
      case RECORD, ARRAY, MAP -> nested(schema, source);
      default ->
          schema.getLogicalType() instanceof LogicalTypes.Duration
                  && source.is(TypeID.STRUCT, TypeID.VARIANT)
              ? duration(source)
              : AvroScalars.of(schema, source);
    };
  }

  private AvroWriter nested(Schema schema, SourceColumn column) {
    Schema.Type type = schema.getType();
    StructMember member =
        type == Schema.Type.ARRAY && column.is(TypeID.MAP) ? column.entries() : column.nested();
    ColumnCast to = new ColumnCast(member.source(), AvroScalars.describe(schema));
    AvroWriter writer;
    if (type == Schema.Type.RECORD) {
      to.expect(TypeID.STRUCT);
      writer = record(schema, member.source());
    } else {
      writer = type == Schema.Type.ARRAY ? array(schema, to) : map(schema, to);
    }
    return (value, out) -> writer.write(member.require(value), out);
  }

  private AvroWriter record(Schema schema, SourceColumn source) {
    List<AvroWriter> steps = new ArrayList<>();
    AvroWriter writer =
        (value, out) -> {
          for (AvroWriter step : steps) {
            step.write(value, out);
          }
        };
    AvroWriter known =
        source.isUntyped()
            ? untypedRecords.putIfAbsent(new RecordUse(schema.getFullName(), source), writer)
            : null;
    if (known != null) {
      return known;
    }
    RecordBinder fields =
        RecordBinder.of(
            source, schema.getFields().stream().map(Schema.Field::name).toList(), notes);
    schema.getFields().forEach(field -> steps.add(field(field, fields)));
    return writer;
  }

  /** Returns a writer that takes the whole struct, and writes this field. */
  private AvroWriter field(Schema.Field field, RecordBinder fields) {
    String name = field.name();
    boolean hasColumn = fields.has(name);
    byte[] absent = AvroDefaults.of(field, hasColumn);
    if (!hasColumn && absent == null) {
      throw fields.missing(name);
    } else if (!hasColumn && !AvroDefaults.isEmpty(field.schema())) {
      fields.noteUnfilled(name);
    }
    FieldBinding<AvroWriter> binding = fields.plan(name, column -> writer(field.schema(), column));
    return (struct, out) -> {
      FieldBinding.Found<AvroWriter> found = binding.firstValue(struct);
      if (found != null) {
        found.writer().write(found.value(), out);
      } else if (absent != null) {
        out.writeFixed(absent);
      } else {
        throw fields.missing(name);
      }
    };
  }

  private AvroWriter array(Schema schema, ColumnCast to) {
    Function<Object, List<?>> lists = to.toList();
    NullableWriter element = nullable(schema.getElementType(), to.source().element());
    return (value, out) -> {
      List<?> list = lists.apply(value);
      out.writeArrayStart();
      out.setItemCount(list.size());
      for (Object item : list) {
        out.startItem();
        element.write(item, out);
      }
      out.writeArrayEnd();
    };
  }

  private AvroWriter map(Schema schema, ColumnCast to) {
    Function<Object, Map<?, ?>> maps = to.toMap();
    Function<Object, String> key = new ColumnCast(to.source().key(), "string").toText();
    NullableWriter element = nullable(schema.getValueType(), to.source().value());
    return (value, out) -> {
      Map<?, ?> map = maps.apply(value);
      out.writeMapStart();
      out.setItemCount(map.size());
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        out.startItem();
        out.writeString(key.apply(entry.getKey()));
        element.write(entry.getValue(), out);
      }
      out.writeMapEnd();
    };
  }

  private AvroWriter duration(SourceColumn source) {
    RecordBinder fields = RecordBinder.of(source, DURATION, notes);
    Function<SourceColumn, ToLongFunction<Object>> unsigned =
        part -> new ColumnCast(part, "duration").toLong(0, 0xFFFFFFFFL);
    List<FieldBinding<ToLongFunction<Object>>> parts =
        DURATION.stream().map(name -> fields.plan(name, unsigned)).toList();
    return (value, out) -> {
      ByteBuffer bytes = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
      for (FieldBinding<ToLongFunction<Object>> part : parts) {
        FieldBinding.Found<ToLongFunction<Object>> found = part.firstValue(value);
        bytes.putInt(found == null ? 0 : (int) found.writer().applyAsLong(found.value()));
      }
      out.writeFixed(bytes.array());
    };
  }

  private NullableWriter nullable(Schema schema, SourceColumn source) {
    return nullable(schema, source, writer(schema, source));
  }

  private static NullableWriter nullable(Schema schema, SourceColumn source, AvroWriter writer) {
    byte[] nothing = AvroDefaults.ofNull(schema);
    return (item, out) -> {
      Object value = UntypedValues.open(item);
      if (value != null) {
        writer.write(value, out);
      } else if (nothing != null) {
        out.writeFixed(nothing);
      } else {
        throw new ColumnCast(source, AvroScalars.describe(schema)).nullValue();
      }
    };
  }

  /** Confluent's deserializers take a value that is only bytes without its length. */
  private static BodyWriter withoutLength(BodyWriter body) {
    return (value, out) -> {
      ByteArrayOutputStream sized = new ByteArrayOutputStream();
      body.write(value, sized);
      out.write(
          ByteBuffers.toByteArray(
              DecoderFactory.get().binaryDecoder(sized.toByteArray(), null).readBytes(null)));
    };
  }
}
