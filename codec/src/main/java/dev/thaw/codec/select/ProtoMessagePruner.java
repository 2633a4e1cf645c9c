package dev.thaw.codec.select;

import static com.google.protobuf.WireFormat.WIRETYPE_END_GROUP;
import static com.google.protobuf.WireFormat.WIRETYPE_START_GROUP;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.decode.protobuf.ProtoMessage;
import dev.thaw.codec.form.node.ByteBuilder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Prunes one type of Protobuf message on the wire. It first settles what a parser would: the parts
 * of a message merge, and a member of a oneof clears the others. Otherwise, dropping the member
 * that counts would bring back one that it had replaced.
 */
final class ProtoMessagePruner {
  /** Picks the pruner for one value of a field, or null to drop that value. */
  interface Nested {
    @Nullable ProtoMessagePruner of(ByteString value) throws IOException;
  }

  /**
   * How to treat a declared field.
   *
   * @param nested null for a scalar, and for a field that is not kept
   */
  record Rule(boolean isKept, boolean isRepeated, String oneOf, @Nullable Nested nested) {}

  /** A scalar with its tag, or a message without. */
  private static final class Piece {
    final int tag;
    final Rule rule;
    ByteString bytes;
    boolean isCleared;

    Piece(int tag, Rule rule, ByteString bytes) {
      this.tag = tag;
      this.rule = rule;
      this.bytes = bytes;
    }
  }

  /** These are filled in later, because a field may be of this very type. */
  final Map<Integer, Rule> rules = new HashMap<>();

  /** What stands in for required fields that are dropped. */
  final ByteBuilder placeholders = new ByteBuilder();

  void write(ByteString message, ByteBuilder out) throws IOException {
    for (Piece piece : pieces(message)) {
      if (piece.isCleared || !piece.rule.isKept()) {
        continue;
      }
      Nested nested = piece.rule.nested();
      if (nested == null) {
        piece.bytes.copyTo(out.reserve(piece.bytes.size()), out.size);
        out.size += piece.bytes.size();
      } else {
        ProtoMessagePruner pruner = nested.of(piece.bytes);
        if (pruner != null) {
          int start = open(piece.tag, out);
          pruner.write(piece.bytes, out);
          close(piece.tag, start, out);
        }
      }
    }
    out.put(placeholders.bytes, 0, placeholders.size);
  }

  /** Begins a nested message or a group, and returns the place for {@link #close}. */
  static int open(int tag, ByteBuilder out) {
    out.putVarint(Integer.toUnsignedLong(tag));
    return isGroup(tag) ? out.size : out.openVarint();
  }

  static void close(int tag, int start, ByteBuilder out) {
    if (isGroup(tag)) {
      out.putVarint(Integer.toUnsignedLong(tag - WIRETYPE_START_GROUP + WIRETYPE_END_GROUP));
    } else {
      out.closeVarint(start, out.size - start - 1L);
    }
  }

  private List<Piece> pieces(ByteString message) throws IOException {
    List<Piece> pieces = new ArrayList<>();
    // The latest piece of each oneof, by its name, and of each other single message, by number.
    Map<Object, Piece> latest = new HashMap<>();
    CodedInputStream in = message.newCodedInput();
    in.enableAliasing(true);
    while (!in.isAtEnd()) {
      int start = in.getTotalBytesRead();
      int tag = in.readTag();
      int number = WireFormat.getTagFieldNumber(tag);
      Rule rule = rules.get(number);
      if (rule == null || (!rule.isKept() && rule.oneOf().isEmpty())) {
        in.skipField(tag);
        continue;
      }
      Piece piece = new Piece(tag, rule, take(tag, start, rule, in, message));
      boolean replacesOthers = !rule.oneOf().isEmpty();
      if (replacesOthers || (rule.nested() != null && !rule.isRepeated())) {
        Object slot = replacesOthers ? rule.oneOf() : number;
        Piece earlier = latest.put(slot, piece);
        if (earlier != null) {
          earlier.isCleared = true;
          if (rule.nested() != null && WireFormat.getTagFieldNumber(earlier.tag) == number) {
            piece.bytes = earlier.bytes.concat(piece.bytes);
          }
        }
      }
      pieces.add(piece);
    }
    return pieces;
  }

  private static ByteString take(
      int tag, int start, Rule rule, CodedInputStream in, ByteString message) throws IOException {
    if (rule.nested() != null) {
      return isGroup(tag) ? ProtoMessage.delimited(tag, in, message) : in.readBytes();
    }
    in.skipField(tag);
    return message.substring(start, in.getTotalBytesRead());
  }

  private static boolean isGroup(int tag) {
    return WireFormat.getTagWireType(tag) == WIRETYPE_START_GROUP;
  }
}
