package dev.thaw.codec.decode.protobuf;

import static java.util.stream.Collectors.toMap;

import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.GroupElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.OptionElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import dev.thaw.codec.decode.protobuf.ProtoFile.Field;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Parses .proto text. No other class may use Square's Wire, because its parser is an internal API
 * that any release can change.
 */
final class ProtoFileParser {
  private final Map<String, ProtoFile.Type> types = new HashMap<>();

  private ProtoFileParser() {}

  /** Throws if the text is not a .proto file. The {@code name} is for error messages. */
  static ProtoFile parse(String name, String text) {
    Optional<String> edition = EditionText.asProto3(text);
    ProtoFileElement file = ProtoParser.Companion.parse(Location.get(name), edition.orElse(text));
    ProtoFeatures ofSyntax =
        file.getSyntax() == Syntax.PROTO_3 ? ProtoFeatures.PROTO_3 : ProtoFeatures.PROTO_2;
    ProtoFeatures features =
        edition.isPresent() ? override(ProtoFeatures.EDITIONS, file.getOptions()) : ofSyntax;
    List<String> imports = new ArrayList<>(file.getImports());
    imports.addAll(file.getPublicImports());
    imports.addAll(file.getWeakImports());
    String packageName = Objects.requireNonNullElse(file.getPackageName(), "");
    ProtoFileParser parser = new ProtoFileParser();
    List<Message> messages = parser.declare(packageName, file.getTypes(), features);
    return new ProtoFile(packageName, imports, messages, parser.types);
  }

  /** Adds the elements to {@link #types}, and returns the messages among them. */
  private List<Message> declare(String scope, List<TypeElement> elements, ProtoFeatures outer) {
    List<Message> messages = new ArrayList<>();
    for (TypeElement element : elements) {
      String name = ProtoFile.qualify(scope, element.getName());
      if (element instanceof MessageElement declared) {
        Message message = message(name, declared, override(outer, element.getOptions()));
        types.put(name, message);
        messages.add(message);
      } else if (element instanceof EnumElement declared) {
        Map<String, Integer> constants = new LinkedHashMap<>();
        declared.getConstants().forEach(it -> constants.put(it.getName(), it.getTag()));
        types.put(name, new ProtoFile.EnumType(name, constants));
      }
    }
    return messages;
  }

  private Message message(String name, MessageElement message, ProtoFeatures features) {
    List<Field> fields = new ArrayList<>();
    message.getFields().forEach(it -> fields.add(field(it, name, "", features)));
    message.getGroups().forEach(it -> fields.add(group(it, name, "", features)));
    for (OneOfElement oneOf : message.getOneOfs()) {
      oneOf.getFields().forEach(it -> fields.add(field(it, name, oneOf.getName(), features)));
      oneOf.getGroups().forEach(it -> fields.add(group(it, name, oneOf.getName(), features)));
    }
    boolean isMapEntry =
        message.getOptions().stream()
            .anyMatch(it -> it.getName().equals("map_entry") && it.getValue().equals("true"));
    return new Message(name, fields, declare(name, message.getNestedTypes(), features), isMapEntry);
  }

  /** A proto2 group is short for a message and a field of that type. */
  private Field group(GroupElement group, String scope, String oneOf, ProtoFeatures features) {
    String type = group.getName();
    String fullName = ProtoFile.qualify(scope, type);
    List<Field> fields =
        group.getFields().stream().map(it -> field(it, fullName, "", features)).toList();
    types.put(fullName, new Message(fullName, fields, List.of(), false));
    String name = type.toLowerCase(Locale.ROOT);
    boolean isRepeated = group.getLabel() == Label.REPEATED;
    return new Field(
        name, group.getTag(), type, scope, oneOf, isRepeated, true, features, Map.of());
  }

  private static Field field(FieldElement field, String scope, String oneOf, ProtoFeatures outer) {
    Label label = field.getLabel();
    String presence = label == Label.REQUIRED ? "LEGACY_REQUIRED" : "EXPLICIT";
    return new Field(
        field.getName(),
        field.getTag(),
        field.getType(),
        scope,
        oneOf,
        label == Label.REPEATED,
        false,
        override(
            label == null ? outer : outer.with("field_presence", presence), field.getOptions()),
        parameters(field));
  }

  private static ProtoFeatures override(ProtoFeatures outer, List<OptionElement> options) {
    ProtoFeatures result = outer;
    for (OptionElement option : options) {
      String name = option.getName();
      if (name.equals("packed")) {
        String encoding = text(option).equals("true") ? "PACKED" : "EXPANDED";
        result = result.with("repeated_field_encoding", encoding);
      } else if (name.startsWith("features.")) {
        result = result.with(name.substring("features.".length()), text(option));
      } else if (name.equals("features") && option.getValue() instanceof OptionElement inner) {
        result = result.with(inner.getName(), text(inner));
      } else if (name.equals("features") && option.getValue() instanceof Map<?, ?> block) {
        for (Map.Entry<?, ?> entry : block.entrySet()) {
          result = result.with(String.valueOf(entry.getKey()), text(entry.getValue()));
        }
      }
    }
    return result;
  }

  private static String text(Object value) {
    if (value instanceof OptionElement option) {
      return text(option.getValue());
    }
    return String.valueOf(
        value instanceof OptionElement.OptionPrimitive plain ? plain.getValue() : value);
  }

  /** Reads {@code [(confluent.field_meta) = {params: [{key: "scale", value: "2"}]}]}. */
  private static Map<String, Integer> parameters(FieldElement field) {
    return field.getOptions().stream()
        .filter(option -> option.getName().endsWith("confluent.field_meta"))
        .flatMap(ProtoFileParser::blocks)
        .map(
            block ->
                Map.entry(String.valueOf(block.get("key")), String.valueOf(block.get("value"))))
        .filter(entry -> entry.getValue().matches("\\d{1,4}"))
        .collect(
            toMap(Map.Entry::getKey, it -> Integer.valueOf(it.getValue()), (first, next) -> first));
  }

  /** Finds each block in braces within an option, however the option is spelled. */
  private static Stream<Map<?, ?>> blocks(Object value) {
    if (value instanceof OptionElement option) {
      return blocks(option.getValue());
    } else if (value instanceof List<?> list) {
      return list.stream().flatMap(ProtoFileParser::blocks);
    } else if (value instanceof Map<?, ?> block) {
      return Stream.concat(Stream.of(block), blocks(List.copyOf(block.values())));
    }
    return Stream.empty();
  }
}
