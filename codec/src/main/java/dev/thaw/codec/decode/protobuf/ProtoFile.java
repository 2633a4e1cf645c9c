package dev.thaw.codec.decode.protobuf;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The parts of a .proto file that reading and writing records need.
 *
 * @param packageName empty if the file has no package
 * @param messages the top-level messages, in order
 * @param types every message, group and enum at any depth, by its full name
 */
public record ProtoFile(
    String packageName, List<String> imports, List<Message> messages, Map<String, Type> types) {
  /** A message or an enum. */
  public sealed interface Type {
    String fullName();

    default String simpleName() {
      return fullName().substring(fullName().lastIndexOf('.') + 1);
    }
  }

  /**
   * A message, or the body of a proto2 group.
   *
   * @param fields the message's own fields, followed by those of each oneof
   * @param nested the messages that are declared inside it, in order, without groups
   */
  public record Message(
      String fullName, List<Field> fields, List<Message> nested, boolean isMapEntry)
      implements Type {
    Stream<Message> withNested() {
      return Stream.concat(Stream.of(this), nested.stream().flatMap(Message::withNested));
    }
  }

  /** An enum, with the number of each constant in the file's order. */
  public record EnumType(String fullName, Map<String, Integer> constants) implements Type {}

  /**
   * A field of a message.
   *
   * @param type as the file spells it, such as {@code int32}, {@code Item} or {@code map<string,
   *     Item>}
   * @param scope the full name of the message from which the type's name is resolved
   * @param oneOf the name of the field's oneof, or empty
   * @param parameters the numbers in Confluent's {@code field_meta} option, such as a scale
   */
  public record Field(
      String name,
      int number,
      String type,
      String scope,
      String oneOf,
      boolean isRepeated,
      boolean isGroup,
      ProtoFeatures features,
      Map<String, Integer> parameters) {
    Field withType(String type, String scope) {
      return new Field(name, number, type, scope, oneOf, isRepeated, isGroup, features, parameters);
    }
  }

  static String qualify(String scope, String name) {
    return scope.isEmpty() ? name : scope + "." + name;
  }
}
