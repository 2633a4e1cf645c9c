package dev.thaw.codec.encode.protobuf;

import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;

import dev.thaw.codec.decode.protobuf.ConnectMessage;
import dev.thaw.codec.decode.protobuf.ProtoFeatures;
import dev.thaw.codec.decode.protobuf.ProtoFile;
import dev.thaw.codec.decode.protobuf.ProtoFile.Field;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import dev.thaw.codec.decode.protobuf.ProtoFiles;
import dev.thaw.codec.decode.protobuf.ProtoFiles.MapTypes;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.ConnectCast;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.encode.binding.UntypedValues;
import dev.thaw.codec.encode.protobuf.MessageWriter.FieldWriter;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.StructValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/** Compiles a .proto file and the columns into the writer of their records. */
public final class ProtoPlan {
  private record Use(String message, SourceColumn source) {}

  /** Encodes what a list or a map holds, which may be null. */
  private record Element(WireValue type, Function<@Nullable Object, Object> encode) {}

  private final ProtoFiles files;
  private final PlanningNotes notes;

  /** Ends the recursion of a message that holds itself and is filled from JSON. */
  private final Map<Use, MessageWriter> untypedMessages = new HashMap<>();

  private ProtoPlan(ProtoFiles files, PlanningNotes notes) {
    this.files = files;
    this.notes = notes;
  }

  /** If {@code isFramed}, records start with the message indexes that end Confluent's prefix. */
  public static BodyWriter of(
      WriterSchema schema,
      Optional<String> message,
      SourceColumn source,
      boolean isFramed,
      PlanningNotes notes) {
    ProtoFiles files = new ProtoFiles(schema);
    MessageChoice choice = MessageChoice.of(files.writerFile(), message, source);
    boolean wraps = !source.is(TypeID.STRUCT) && ProtoDerivation.isDerived(files);
    MessageWriter writer = new ProtoPlan(files, notes).message(choice.message(), source, wraps);
    byte[] indexes = isFramed ? choice.prefix() : new byte[0];
    StructMember root = source.itself();
    return (value, out) -> {
      out.write(indexes);
      out.write(writer.bytesOf(wraps ? value : root.require(value)));
    };
  }

  /** If {@code wraps}, the message's only field takes the whole source. */
  private MessageWriter message(Message declared, SourceColumn source, boolean wraps) {
    MessageFields fields = MessageFields.of(declared);
    MessageWriter writer = new MessageWriter(fields.oneOfs());
    MessageWriter known =
        source.isUntyped() && !wraps
            ? untypedMessages.putIfAbsent(new Use(declared.fullName(), source), writer)
            : null;
    if (known != null) {
      return known;
    }
    RecordBinder binder =
        wraps ? RecordBinder.wrapping(source, notes) : fields.match(source, notes);
    for (Field field : fields.inOrder()) {
      String name = field.name();
      boolean isRequired = field.features().isRequired();
      if (!binder.has(name) && isRequired) {
        throw binder.missing(name);
      } else if (!binder.has(name)) {
        binder.noteUnfilled(name);
      }
      writer.add(
          new MessageWriter.BoundField(
              binder.plan(name, column -> field(field, column)),
              fields.oneOfs().indexOf(field.oneOf()),
              isRequired ? () -> binder.missing(name) : null));
    }
    return writer;
  }

  private FieldWriter field(Field field, SourceColumn column) {
    Optional<MapTypes> map = files.mapOf(field);
    if (map.isPresent() || field.isRepeated()) {
      StructMember member =
          map.isEmpty() && column.is(TypeID.MAP) ? column.entries() : column.nested();
      FieldWriter writer =
          map.isPresent()
              ? map(field.number(), map.get(), member.source())
              : repeated(field, member.source());
      return (value, out) -> writer.write(member.require(value), out);
    }
    boolean isMessage = messageOf(field) != null;
    ProtoFeatures features = field.features();
    WireValue plain = type(field, column);
    WireValue type = isMessage && features.isDelimited() ? plain.asGroup() : plain;
    boolean skipsZero = features.isImplicit() && field.oneOf().isEmpty() && !isMessage;
    return (value, out) -> {
      Object encoded = type.encode().apply(value);
      if (!skipsZero || !WireValue.isZero(encoded)) {
        type.write(field.number(), encoded, out);
      }
    };
  }

  private FieldWriter repeated(Field field, SourceColumn source) {
    Function<Object, List<?>> lists = new ColumnCast(source, "repeated field").toList();
    Element element = element(field, source.element());
    ProtoFeatures features = field.features();
    boolean isGroup = features.isDelimited() && messageOf(field) != null;
    WireValue type = isGroup ? element.type().asGroup() : element.type();
    boolean isPacked =
        element.type().wireType() != WIRETYPE_LENGTH_DELIMITED && features.isPacked();
    return (value, out) -> {
      List<?> list = lists.apply(value);
      if (isPacked && !list.isEmpty()) {
        out.writeByteArray(
            field.number(),
            WireValue.bytesOf(
                packed -> {
                  for (Object item : list) {
                    type.writeWithoutTag(element.encode().apply(item), packed);
                  }
                }));
      } else {
        for (Object item : list) {
          type.write(field.number(), element.encode().apply(item), out);
        }
      }
    };
  }

  private FieldWriter map(int tag, MapTypes types, SourceColumn source) {
    Function<Object, Map<?, ?>> maps = new ColumnCast(source, "map").toMap();
    Element key = element(types.key(), source.key());
    Element element = element(types.value(), source.value());
    return (value, out) -> {
      for (Map.Entry<?, ?> entry : maps.apply(value).entrySet()) {
        out.writeByteArray(
            tag,
            WireValue.bytesOf(
                pair -> {
                  key.type().write(1, key.encode().apply(entry.getKey()), pair);
                  element.type().write(2, element.encode().apply(entry.getValue()), pair);
                }));
      }
    };
  }

  private Element element(Field field, SourceColumn source) {
    WireValue type = type(field, source);
    Message message = messageOf(field);
    boolean takesNull = message != null && message.fullName().equals(WellKnownParts.JSON_VALUE);
    return new Element(
        type,
        item -> {
          Object value = UntypedValues.open(item);
          if (value == null && !takesNull) {
            throw new ColumnCast(source, field.type()).nullValue();
          }
          return type.encode().apply(value == null ? WellKnownParts.JSON_NULL : value);
        });
  }

  private @Nullable Message messageOf(Field field) {
    return !ProtoScalars.isScalar(field.type()) && files.typeOf(field) instanceof Message message
        ? message
        : null;
  }

  private WireValue type(Field field, SourceColumn source) {
    if (ProtoScalars.isScalar(field.type())) {
      return ProtoScalars.named(field.type(), source);
    }
    ProtoFile.Type type = files.typeOf(field);
    if (!(type instanceof Message declared)) {
      return ProtoScalars.of((ProtoFile.EnumType) type, source);
    }
    Function<Object, StructValue> parts = WellKnownParts.of(declared.fullName(), source);
    if (parts != null) {
      return nested(declared, source.untyped(), false).after(parts::apply);
    }
    Function<Object, Object> written =
        ConnectCast.of(ConnectMessage.nameOf(declared), Map.of(), source);
    if (written != null) {
      return nested(declared, source.untyped(), false).after(written);
    }
    boolean hasOneField = MessageFields.of(declared).inOrder().size() == 1;
    boolean wraps =
        !source.is(TypeID.STRUCT)
            && (WellKnownParts.isWrapper(declared.fullName())
                || (hasOneField && !source.is(TypeID.STRING, TypeID.VARIANT)));
    if (wraps) {
      return nested(declared, source, true);
    }
    StructMember member = source.nested();
    new ColumnCast(member.source(), "message " + declared.fullName()).expect(TypeID.STRUCT);
    return nested(declared, member.source(), false).after(member::require);
  }

  private WireValue nested(Message declared, SourceColumn source, boolean wraps) {
    return WireValue.delimited(message(declared, source, wraps)::bytesOf);
  }
}
