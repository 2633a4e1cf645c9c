package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import com.squareup.wire.schema.internal.parser.MessageElement;
import dev.thaw.codec.decode.protobuf.ProtoFiles.Declared;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A message that a whole key or value can be. */
final class RootMessage {
  final String name;
  final List<RootMessage> nested;

  private final MessageElement element;
  private final ProtoMessage message;
  private final ProtoCompiler compiler;

  private RootMessage(Declared declared, ProtoFiles files, ProtoCompiler compiler) {
    this.compiler = compiler;
    name = declared.name();
    element = (MessageElement) declared.element();
    message = compiler.message(declared);
    nested = of(files.nestedMessages(declared), files, compiler);
  }

  static List<RootMessage> of(List<Declared> messages, ProtoFiles files, ProtoCompiler compiler) {
    return messages.stream().map(declared -> new RootMessage(declared, files, compiler)).toList();
  }

  /** Those of a file's top messages that are not the type of a field anywhere in another. */
  static List<RootMessage> unusedAmong(List<RootMessage> top) {
    Set<ProtoType> visited = new HashSet<>();
    top.stream().flatMap(RootMessage::withNested).forEach(it -> visited.add(it.message));
    Set<ProtoType> used = new HashSet<>();
    for (RootMessage user : top) {
      Deque<ProtoMessage> open = new ArrayDeque<>(user.withNested().map(it -> it.message).toList());
      while (!open.isEmpty()) {
        for (ProtoField field : open.pop().fields()) {
          if (field.type() instanceof ProtoMessage type && !type.equals(user.message)) {
            used.add(type);
            // A map's entries and a group are messages too, which no record can be.
            if (visited.add(type)) {
              open.push(type);
            }
          }
        }
      }
    }
    return top.stream().filter(it -> !used.contains(it.message)).toList();
  }

  /** This one, and those inside it at any depth. */
  Stream<RootMessage> withNested() {
    return Stream.concat(Stream.of(this), nested.stream().flatMap(RootMessage::withNested));
  }

  /** The full names of the messages that protoc makes for its maps. */
  Stream<String> mapEntryNames() {
    return element.getFields().stream()
        .filter(field -> field.getType().startsWith("map<"))
        .map(field -> name + "." + upperCamel(field.getName()) + "Entry");
  }

  ValueShape shape() {
    return compiler.shapeOf(message);
  }

  DecodedValue read(ByteBuffer bytes) throws IOException {
    Object value = message.read(UnsafeByteOperations.unsafeWrap(bytes), new DecodeBudget());
    return new DecodedValue(shape(), value);
  }

  boolean knowsAFieldOf(ByteBuffer bytes) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(bytes);
    for (int tag = in.readTag(); tag != 0; tag = in.skipField(tag) ? in.readTag() : 0) {
      for (ProtoField field : message.fields()) {
        if (field.number() == WireFormat.getTagFieldNumber(tag)) {
          return true;
        }
      }
    }
    return false;
  }

  private static String upperCamel(String name) {
    StringBuilder camel = new StringBuilder();
    for (int i = 0; i < name.length(); i++) {
      char letter = name.charAt(i);
      if (letter != '_') {
        camel.append(i == 0 || name.charAt(i - 1) == '_' ? Character.toUpperCase(letter) : letter);
      }
    }
    return camel.toString();
  }
}
