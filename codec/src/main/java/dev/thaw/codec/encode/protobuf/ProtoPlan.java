package dev.thaw.codec.encode.protobuf;

import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;

import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import dev.thaw.codec.decode.protobuf.ConnectMessage;
import dev.thaw.codec.decode.protobuf.ProtoFeatures;
import dev.thaw.codec.decode.protobuf.ProtoFiles;
import dev.thaw.codec.decode.protobuf.ProtoFiles.Declared;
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

  /** Columns end, but a message that is filled from JSON may hold itself. */
  private final Map<Use, MessageWriter> untypedMessages = new HashMap<>();

  private ProtoPlan(ProtoFiles files, PlanningNotes notes) {
    this.files = files;
    this.notes = notes;
  }

  /** {@code isFramed} if the registry's prefix comes first, which ends in the message indexes. */
  public static BodyWriter of(
      WriterSchema schema,
      Optional<String> message,
      SourceColumn source,
      boolean isFramed,
      PlanningNotes notes) {
    ProtoFiles files = new ProtoFiles(schema);
    MessageChoice choice = MessageChoice.of(files, message, source);
    boolean wraps = !source.is(TypeID.STRUCT) && ProtoDerivation.isDerived(files);
    MessageWriter writer = new ProtoPlan(files, notes).message(choice.message(), source, wraps);
    byte[] indexes = isFramed ? choice.prefix() : new byte[0];
    StructMember root = source.itself();
    return (value, out) -> {
      out.write(indexes);
      out.write(writer.bytesOf(wraps ? value : root.require(value)));
    };
  }

  /** {@code wraps} if its only field takes the whole source. */
  private MessageWriter message(Declared declared, SourceColumn source, boolean wraps) {
    MessageFields layout = new MessageFields((MessageElement) declared.element());
    MessageWriter writer =
        new MessageWriter(layout.oneOfs().stream().map(OneOfElement::getName).toList());
    MessageWriter known =
        source.isUntyped() && !wraps
            ? untypedMessages.putIfAbsent(new Use(declared.name(), source), writer)
            : null;
    if (known != null) {
      return known;
    }
    RecordBinder fields =
        wraps ? RecordBinder.wrapping(source, notes) : layout.match(source, notes);
    for (FieldElement field : layout.inOrder()) {
      String name = field.getName();
      boolean isRequired = declared.features().of(field).isRequired();
      if (!fields.has(name) && isRequired) {
        throw fields.missing(name);
      } else if (!fields.has(name)) {
        fields.noteUnfilled(name);
      }
      int oneOf = layout.oneOfOf(field);
      writer.add(
          new MessageWriter.Step(
              fields.plan(name, column -> field(field, oneOf >= 0, declared, column)),
              oneOf,
              isRequired ? () -> fields.missing(name) : null));
    }
    return writer;
  }

  private FieldWriter field(
      FieldElement field, boolean isInOneOf, Declared scope, SourceColumn column) {
    Optional<MapTypes> map = files.mapOf(field, scope);
    if (map.isPresent() || field.getLabel() == Label.REPEATED) {
      StructMember view =
          map.isEmpty() && column.is(TypeID.MAP) ? column.entries() : column.nested();
      FieldWriter writer =
          map.isPresent()
              ? map(field.getTag(), map.get(), view.source())
              : repeated(field, scope, view.source());
      return (value, out) -> writer.write(view.require(value), out);
    }
    Declared message = messageNamed(field.getType(), scope);
    ProtoFeatures features = scope.features().of(field);
    WireValue plain = type(field.getType(), scope, column);
    WireValue type = message != null && features.isDelimited() ? plain.asGroup() : plain;
    boolean skipsZero = features.isImplicit() && !isInOneOf && message == null;
    return (value, out) -> {
      Object encoded = type.encode().apply(value);
      if (!skipsZero || !WireValue.isZero(encoded)) {
        type.write(field.getTag(), encoded, out);
      }
    };
  }

  private FieldWriter repeated(FieldElement field, Declared scope, SourceColumn source) {
    Function<Object, List<?>> lists = new ColumnCast(source, "repeated field").toList();
    Element element = element(field.getType(), scope, source.element());
    ProtoFeatures features = scope.features().of(field);
    boolean isGroup = features.isDelimited() && messageNamed(field.getType(), scope) != null;
    WireValue type = isGroup ? element.type().asGroup() : element.type();
    boolean isPacked =
        element.type().wireType() != WIRETYPE_LENGTH_DELIMITED && features.isPacked();
    return (value, out) -> {
      List<?> list = lists.apply(value);
      if (isPacked && !list.isEmpty()) {
        out.writeByteArray(
            field.getTag(),
            WireValue.bytesOf(
                packed -> {
                  for (Object item : list) {
                    type.writeWithoutTag(element.encode().apply(item), packed);
                  }
                }));
      } else {
        for (Object item : list) {
          type.write(field.getTag(), element.encode().apply(item), out);
        }
      }
    };
  }

  private FieldWriter map(int tag, MapTypes types, SourceColumn source) {
    Function<Object, Map<?, ?>> maps = new ColumnCast(source, "map").toMap();
    Element key = element(types.key(), types.scope(), source.key());
    Element element = element(types.value(), types.scope(), source.value());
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

  private Element element(String name, Declared scope, SourceColumn source) {
    WireValue type = type(name, scope, source);
    Declared message = messageNamed(name, scope);
    boolean takesNull = message != null && message.name().equals(WellKnownParts.JSON_VALUE);
    return new Element(
        type,
        item -> {
          Object value = UntypedValues.open(item);
          if (value == null && !takesNull) {
            throw new ColumnCast(source, name).nullValue();
          }
          return type.encode().apply(value == null ? WellKnownParts.JSON_NULL : value);
        });
  }

  private @Nullable Declared messageNamed(String name, Declared scope) {
    Declared declared = ProtoScalars.isScalar(name) ? null : files.require(name, scope);
    return declared != null && declared.element() instanceof MessageElement ? declared : null;
  }

  private WireValue type(String name, Declared scope, SourceColumn source) {
    if (ProtoScalars.isScalar(name)) {
      return ProtoScalars.named(name, source);
    }
    Declared declared = files.require(name, scope);
    if (declared.element() instanceof EnumElement constants) {
      return ProtoScalars.of(constants, source);
    }
    Function<Object, StructValue> parts = WellKnownParts.of(declared.name(), source);
    if (parts != null) {
      return nested(declared, source.untyped(), false).after(parts::apply);
    }
    Function<Object, Object> written =
        ConnectCast.of(ConnectMessage.nameOf(declared), Map.of(), source);
    if (written != null) {
      return nested(declared, source.untyped(), false).after(written);
    }
    boolean hasOneField =
        new MessageFields((MessageElement) declared.element()).inOrder().size() == 1;
    boolean wraps =
        !source.is(TypeID.STRUCT)
            && (WellKnownParts.isWrapper(declared.name())
                || (hasOneField && !source.is(TypeID.STRING, TypeID.VARIANT)));
    if (wraps) {
      return nested(declared, source, true);
    }
    StructMember view = source.nested();
    new ColumnCast(view.source(), "message " + declared.name()).expect(TypeID.STRUCT);
    return nested(declared, view.source(), false).after(view::require);
  }

  private WireValue nested(Declared declared, SourceColumn source, boolean wraps) {
    return WireValue.delimited(message(declared, source, wraps)::bytesOf);
  }
}
