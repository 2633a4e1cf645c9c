package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.StructValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Collects one message's fields, which may come in any order and more than once. */
final class FieldCollector {
  private final List<ProtoField> fields;
  private final DecodeBudget budget;

  /** Holds, for each field, a scalar, a message's bytes or {@link Repeats} of either. */
  private final @Nullable Object[] found;

  private record Repeats(List<Object> items) {}

  FieldCollector(List<ProtoField> fields, DecodeBudget budget) {
    this.fields = fields;
    this.budget = budget;
    found = new Object[fields.size()];
  }

  void read(int index, int wireType, CodedInputStream in) throws IOException {
    ProtoField field = fields.get(index);
    if (wireType == field.type().wireType()) {
      add(
          index,
          field.type() instanceof ProtoScalar scalar ? scalar.read().from(in) : in.readBytes());
    } else if (wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED
        && field.kind() == ProtoField.Kind.REPEATED
        && field.type() instanceof ProtoScalar scalar) {
      CodedInputStream packed = in.readBytes().newCodedInput();
      while (!packed.isAtEnd()) {
        add(index, scalar.read().from(packed));
      }
    } else {
      throw wrongWireType();
    }
  }

  /** Takes a message that was written as a group, whichever encoding its schema names. */
  void addDelimited(int index, ByteString message) {
    if (!(fields.get(index).type() instanceof ProtoMessage)) {
      throw wrongWireType();
    }
    add(index, message);
  }

  @Nullable Object[] values() throws IOException {
    for (int i = 0; i < found.length; i++) {
      ProtoField field = fields.get(i);
      List<Object> items = found[i] instanceof Repeats repeats ? repeats.items() : List.of();
      found[i] =
          switch (field.kind()) {
            case OPTIONAL -> value(field, found[i]);
            case IMPLICIT -> found[i] != null ? value(field, found[i]) : zero(field);
            case REPEATED -> list(field, items);
            case MAP -> map(field, items);
          };
    }
    return found;
  }

  private static BadRecordException wrongWireType() {
    return new BadRecordException("a Protobuf field has another wire type than its schema says");
  }

  private void add(int index, Object item) {
    budget.spend(1);
    ProtoField field = fields.get(index);
    Object earlier = found[index];
    if (earlier instanceof Repeats repeats) {
      repeats.items().add(item);
    } else if (field.kind() == ProtoField.Kind.REPEATED || field.kind() == ProtoField.Kind.MAP) {
      found[index] = new Repeats(new ArrayList<>(List.of(item)));
    } else if (earlier instanceof ByteString start) {
      // The parts of a message merge, which is the same as reading them end to end.
      found[index] = start.concat((ByteString) item);
    } else {
      clear(field.oneOf());
      found[index] = item;
    }
  }

  private void clear(String oneOf) {
    for (int i = 0; !oneOf.isEmpty() && i < found.length; i++) {
      if (fields.get(i).oneOf().equals(oneOf)) {
        found[i] = null;
      }
    }
  }

  private @Nullable Object value(ProtoField field, @Nullable Object item) throws IOException {
    if (item instanceof String enumName && field.type().wireType() == WireFormat.WIRETYPE_VARINT) {
      budget.spendText(enumName.length());
    }
    return item instanceof ByteString bytes && field.type() instanceof ProtoMessage message
        ? message.read(bytes, budget)
        : item;
  }

  private @Nullable Object zero(ProtoField field) throws IOException {
    return value(
        field, field.type() instanceof ProtoScalar scalar ? scalar.zero() : ByteString.EMPTY);
  }

  private List<@Nullable Object> list(ProtoField field, List<Object> items) throws IOException {
    List<@Nullable Object> list = new ArrayList<>(items.size());
    for (Object item : items) {
      list.add(value(field, item));
    }
    return list;
  }

  private Map<Object, @Nullable Object> map(ProtoField field, List<Object> items)
      throws IOException {
    Map<Object, @Nullable Object> map = new LinkedHashMap<>();
    for (Object item : items) {
      StructValue entry = (StructValue) Objects.requireNonNull(value(field, item));
      map.put(Objects.requireNonNull(entry.value(0)), entry.value(1));
    }
    return map;
  }
}
