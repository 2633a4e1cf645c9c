package dev.thaw.codec.select;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.decode.protobuf.ProtoFile;
import dev.thaw.codec.decode.protobuf.ProtoFile.Field;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import dev.thaw.codec.decode.protobuf.ProtoFiles;
import dev.thaw.codec.decode.protobuf.ProtoScalar;
import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.select.ProtoMessagePruner.Nested;
import dev.thaw.codec.select.ProtoMessagePruner.Rule;
import dev.thaw.codec.value.DecodeBudget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Drops the unselected and the unknown fields of a Protobuf message, at any depth. The writer's
 * schema still reads the result. A parser refuses a message that lacks a required field, so such a
 * field is written as zero.
 */
public final class ProtoPruner implements ValuePruner {
  private static final int MAP_KEY = 1;
  private static final int MAP_VALUE = 2;
  private static final Rule COPY = new Rule(true, false, "", null);

  private record Variant(String message, FieldTree selected) {}

  private final ProtoFiles files;
  private final Map<Variant, ProtoMessagePruner> pruners = new HashMap<>();
  private final ProtoMessagePruner root;

  /** {@code message} is a full name. */
  public ProtoPruner(WriterSchema writer, String message, FieldTree selected) {
    files = new ProtoFiles(writer);
    root = pruner(Objects.requireNonNull(files.message(message)), selected);
  }

  @Override
  public void prune(ByteBuffer body, ByteBuilder out) {
    try {
      root.write(UnsafeByteOperations.unsafeWrap(body), out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ProtoMessagePruner pruner(Message message, FieldTree selected) {
    Variant variant = new Variant(message.fullName(), selected);
    ProtoMessagePruner pruner = pruners.get(variant);
    if (pruner == null) {
      pruner = new ProtoMessagePruner();
      pruners.put(variant, pruner);
      for (Field field : message.fields()) {
        Rule rule = rule(field, selected.field(field.name()));
        pruner.rules.put(field.number(), rule);
        if (!rule.isKept() && isRequired(field)) {
          writeZero(field, new DecodeBudget(), pruner.placeholders);
        }
      }
    }
    return pruner;
  }

  private Rule rule(Field field, @Nullable FieldTree selected) {
    if (selected == null) {
      return new Rule(false, field.isRepeated(), field.oneOf(), null);
    }
    Optional<ProtoFiles.MapTypes> map = files.mapOf(field);
    if (map.isPresent()) {
      return new Rule(true, true, "", entries(map.get(), selected));
    }
    return ofValue(field, selected);
  }

  /** A message of which no field is selected goes, or a wrapper would turn into a zero. */
  private Rule ofValue(Field field, FieldTree selected) {
    if (typeOf(field) instanceof Message message
        && (selected.isWhole()
            || message.fields().stream().anyMatch(it -> selected.field(it.name()) != null))) {
      ProtoMessagePruner pruner = pruner(message, selected);
      return new Rule(true, field.isRepeated(), field.oneOf(), value -> pruner);
    }
    return new Rule(selected.isWhole(), field.isRepeated(), field.oneOf(), null);
  }

  private Nested entries(ProtoFiles.MapTypes map, FieldTree selected) {
    if (selected.isWhole()) {
      ProtoMessagePruner ofAny = entry(map, selected);
      return entry -> ofAny;
    }
    Map<String, @Nullable ProtoMessagePruner> byKey = new HashMap<>();
    selected.entries().forEach((key, inner) -> byKey.put(key, entry(map, inner)));
    ProtoScalar keyType = ProtoScalar.named(map.key().type()).orElseThrow();
    return entry -> byKey.get(keyOf(entry, keyType));
  }

  private @Nullable ProtoMessagePruner entry(ProtoFiles.MapTypes map, FieldTree selected) {
    Rule value = ofValue(map.value(), selected);
    ProtoMessagePruner entry = new ProtoMessagePruner();
    entry.rules.put(MAP_KEY, COPY);
    entry.rules.put(MAP_VALUE, new Rule(true, false, "", value.nested()));
    return value.isKept() ? entry : null;
  }

  private static String keyOf(ByteString entry, ProtoScalar type) throws IOException {
    Object key = type.zero();
    CodedInputStream in = entry.newCodedInput();
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      if (WireFormat.getTagFieldNumber(tag) == MAP_KEY) {
        key = type.read().from(in);
      } else {
        in.skipField(tag);
      }
    }
    return key.toString();
  }

  /** The budget stops at a message that requires itself, which no record can satisfy. */
  private void writeZero(Field field, DecodeBudget budget, ByteBuilder out) {
    budget.spend(1);
    ProtoFile.Type type = typeOf(field);
    if (type instanceof Message message) {
      boolean isGroup = field.isGroup() || field.features().isDelimited();
      int tag =
          tag(
              field,
              isGroup ? WireFormat.WIRETYPE_START_GROUP : WireFormat.WIRETYPE_LENGTH_DELIMITED);
      int start = ProtoMessagePruner.open(tag, out);
      budget.descend();
      message.fields().stream()
          .filter(ProtoPruner::isRequired)
          .forEach(inner -> writeZero(inner, budget, out));
      budget.ascend();
      ProtoMessagePruner.close(tag, start, out);
    } else if (type instanceof ProtoFile.EnumType symbols) {
      // The first constant is the default, and there may be none with the number 0.
      out.putVarint(Integer.toUnsignedLong(tag(field, WireFormat.WIRETYPE_VARINT)));
      out.putVarint(symbols.constants().values().stream().findFirst().orElse(0));
    } else {
      int wireType = ProtoScalar.named(field.type()).orElseThrow().wireType();
      out.putVarint(Integer.toUnsignedLong(tag(field, wireType)));
      out.put(
          new byte
              [switch (wireType) {
                case WireFormat.WIRETYPE_FIXED64 -> Long.BYTES;
                case WireFormat.WIRETYPE_FIXED32 -> Integer.BYTES;
                default -> 1;
              }]);
    }
  }

  /** Returns null for a scalar. */
  private ProtoFile.@Nullable Type typeOf(Field field) {
    return ProtoScalar.named(field.type()).isPresent() ? null : files.typeOf(field);
  }

  private static boolean isRequired(Field field) {
    return field.features().isRequired() && !field.isRepeated() && field.oneOf().isEmpty();
  }

  private static int tag(Field field, int wireType) {
    return field.number() << 3 | wireType;
  }
}
