package dev.thaw.codec.select;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.form.node.ByteBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The bytes of one value within JSON that is known to be valid, so that they can be copied. */
final class JsonSpan {
  private static final byte BYTE_ORDER_MARK_START = (byte) 0xEF;
  private static final int BYTE_ORDER_MARK_LENGTH = 3;

  /** A member of an object. Its name has its quotes. */
  record Member(JsonSpan name, JsonSpan value) {}

  private final byte[] bytes;
  private final int start;
  private final int end;

  private JsonSpan(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
  }

  static JsonSpan ofDocument(ByteBuffer document) {
    byte[] bytes = document.array();
    int start = document.arrayOffset() + document.position();
    int end = start + document.remaining();
    start += bytes[start] == BYTE_ORDER_MARK_START ? BYTE_ORDER_MARK_LENGTH : 0;
    while (isBetweenValues(bytes[start])) {
      start++;
    }
    while (isBetweenValues(bytes[end - 1])) {
      end--;
    }
    return new JsonSpan(bytes, start, end);
  }

  boolean isObject() {
    return bytes[start] == '{';
  }

  boolean isArray() {
    return bytes[start] == '[';
  }

  boolean isNull() {
    return bytes[start] == 'n';
  }

  /** Returns an object's members in order. Of a repeated name only the last counts. */
  Map<String, Member> members() {
    Map<String, Member> members = new LinkedHashMap<>();
    List<JsonSpan> parts = elements();
    for (int i = 0; i < parts.size(); i += 2) {
      String name = parts.get(i).text();
      members.remove(name);
      members.put(name, new Member(parts.get(i), parts.get(i + 1)));
    }
    return members;
  }

  /** Returns an array's elements, or an object's names and values in turn. */
  List<JsonSpan> elements() {
    List<JsonSpan> elements = new ArrayList<>();
    int at = start + 1;
    while (at < end - 1) {
      if (isBetweenValues(bytes[at])) {
        at++;
      } else {
        int next = endOfValue(at);
        elements.add(new JsonSpan(bytes, at, next));
        at = next;
      }
    }
    return elements;
  }

  /** Returns a string's text, exactly as decoding gives it. */
  String text() {
    for (int at = start; at < end; at++) {
      if (bytes[at] < 0 || bytes[at] == '\\') {
        return (String) Objects.requireNonNull(JsonReader.parse(buffer()));
      }
    }
    return new String(bytes, start + 1, end - start - 2, US_ASCII);
  }

  ByteBuffer buffer() {
    return ByteBuffer.wrap(bytes, start, end - start).slice();
  }

  void copyTo(ByteBuilder out) {
    out.put(bytes, start, end - start);
  }

  private int endOfValue(int from) {
    int at = from;
    int depth = 0;
    do {
      switch (bytes[at++]) {
        case '{', '[' -> depth++;
        case '}', ']' -> depth--;
        case '"' -> {
          while (bytes[at] != '"') {
            at += bytes[at] == '\\' ? 2 : 1;
          }
          at++;
        }
        default -> {}
      }
    } while (depth > 0 || (at < end - 1 && !isBetweenValues(bytes[at])));
    return at;
  }

  private static boolean isBetweenValues(byte character) {
    return character == ',' || character == ':' || (character >= 0 && character <= ' ');
  }
}
