package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads one type of message. */
public final class ProtoMessage implements ProtoType {
  private final String fullName;
  private final @Nullable MessageMeaning meaning;
  private final Map<Integer, Integer> indexByNumber = new HashMap<>();
  private List<ProtoField> fields = List.of();
  private String[] names = {};
  private int nameChars;

  ProtoMessage(String fullName, @Nullable MessageMeaning meaning) {
    this.fullName = fullName;
    this.meaning = meaning;
  }

  /** This is separate from the constructor, because a field may be of this very type. */
  void define(List<ProtoField> declared) {
    fields = List.copyOf(declared);
    names = fields.stream().map(ProtoField::name).toArray(String[]::new);
    nameChars = String.join("", names).length();
    for (int i = 0; i < names.length; i++) {
      indexByNumber.put(fields.get(i).number(), i);
    }
  }

  List<ProtoField> fields() {
    return fields;
  }

  /** Whether its value is simply the struct of its fields. */
  boolean isStruct() {
    return meaning == null || mayHavePlaceholders();
  }

  boolean mayHavePlaceholders() {
    return meaning instanceof ConnectMessage connect && connect.isRow();
  }

  /** Returns its name if it stands for one plain value, or else an empty string. */
  String wellKnownName() {
    return meaning instanceof WellKnownType ? fullName : "";
  }

  @Override
  public int wireType() {
    return WireFormat.WIRETYPE_LENGTH_DELIMITED;
  }

  @Override
  public ValueShape shape(ShapeUnroller unroller) {
    return meaning == null
        ? shapeOfFields(unroller)
        : meaning.shape(() -> shapeOfFields(unroller), unroller);
  }

  private ValueShape shapeOfFields(ShapeUnroller unroller) {
    return unroller.enter(
        this, () -> ValueShape.structOf(fields, ProtoField::name, field -> field.shape(unroller)));
  }

  @Nullable Object read(ByteString bytes, DecodeBudget budget) throws IOException {
    budget.descend();
    try {
      StructValue struct = readFields(bytes, budget);
      return meaning == null ? struct : meaning.of(struct, budget);
    } finally {
      // Reading continues after the bytes in an Any have failed, so the depth must be restored.
      budget.ascend();
    }
  }

  private StructValue readFields(ByteString bytes, DecodeBudget budget) throws IOException {
    budget.spend(names.length);
    budget.spendText(nameChars);
    FieldCollector collector = new FieldCollector(fields, budget);
    CodedInputStream in = bytes.newCodedInput();
    in.enableAliasing(true);
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      Integer index = indexByNumber.get(WireFormat.getTagFieldNumber(tag));
      if (index != null && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_START_GROUP) {
        collector.addDelimited(index, delimited(tag, in, bytes));
      } else if (index != null) {
        collector.read(index, WireFormat.getTagWireType(tag), in);
      } else if (!in.skipField(tag)) {
        throw new BadRecordException("a Protobuf group ends that never began");
      }
    }
    return new StructValue(names, collector.values());
  }

  /** Returns the bytes from a group's start tag, which has been read, to its end tag. */
  public static ByteString delimited(int startTag, CodedInputStream in, ByteString bytes)
      throws IOException {
    int start = in.getTotalBytesRead();
    int endTag = startTag - WireFormat.WIRETYPE_START_GROUP + WireFormat.WIRETYPE_END_GROUP;
    int end = start;
    for (int tag = in.readTag(); tag != endTag; tag = in.readTag()) {
      if (tag == 0 || !in.skipField(tag)) {
        throw new BadRecordException("a Protobuf group does not end");
      }
      end = in.getTotalBytesRead();
    }
    return bytes.substring(start, end);
  }
}
