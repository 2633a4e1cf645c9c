package dev.thaw.codec.decode.protobuf;

import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.OptionElement;
import dev.thaw.codec.decode.protobuf.ProtoFiles.Declared;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles declared messages into their readers. */
final class ProtoCompiler {
  private final ProtoFiles files;
  private final Map<String, ProtoMessage> messages = new HashMap<>();
  private final IdentityHashMap<ProtoMessage, ValueShape> shapes = new IdentityHashMap<>();

  /** The messages that use a type which no file declares. */
  private final Set<String> unusable = new HashSet<>();

  ProtoCompiler(ProtoFiles files) {
    this.files = files;
  }

  ProtoMessage message(Declared declared) {
    ProtoMessage message = messages.get(declared.name());
    if (message == null) {
      message = new ProtoMessage(meaning(declared));
      messages.put(declared.name(), message);
      message.define(fields(declared));
    }
    return message;
  }

  /** That of a whole key or value: the same instance until an Any holds a new type. */
  ValueShape shapeOf(ProtoMessage root) {
    return shapes.computeIfAbsent(root, message -> message.shape(new ShapeUnroller()));
  }

  /** The message that an Any holds for the first time, or null if the schema cannot read it. */
  @Nullable ProtoMessage packed(String name) {
    Optional<Declared> declared = files.message(name);
    if (declared.isEmpty() || unusable.contains(name)) {
      return null;
    }
    Set<String> whole = Set.copyOf(messages.keySet());
    try {
      ProtoMessage message = message(declared.get());
      shapes.clear();
      return message;
    } catch (IllegalArgumentException | StackOverflowError e) {
      messages.keySet().retainAll(whole);
      unusable.add(name);
      return null;
    }
  }

  String shortName(String name) {
    return files.shortName(name);
  }

  private @Nullable MessageMeaning meaning(Declared declared) {
    if (declared.name().equals(AnyContents.NAME)) {
      return new AnyContents(this);
    }
    WellKnownType known = WellKnownType.named(declared.name());
    return known != null ? known : ConnectMessage.of(declared);
  }

  private List<ProtoField> fields(Declared message) {
    MessageElement element = (MessageElement) message.element();
    List<ProtoField> fields = new ArrayList<>();
    ProtoGroups.withGroups(element.getFields(), element.getGroups())
        .forEach(field -> fields.add(field(field, "", message)));
    for (OneOfElement oneOf : element.getOneOfs()) {
      ProtoGroups.withGroups(oneOf.getFields(), oneOf.getGroups())
          .forEach(field -> fields.add(field(field, oneOf.getName(), message)));
    }
    return fields;
  }

  private ProtoField field(FieldElement field, String oneOf, Declared message) {
    Optional<ProtoMessage> entry =
        files
            .mapOf(field, message)
            .map(map -> entry(map.key(), type(map.value(), field, map.scope())));
    ProtoType type = entry.isPresent() ? entry.get() : type(field.getType(), field, message);
    ProtoField.Kind kind;
    if (entry.isPresent()) {
      kind = ProtoField.Kind.MAP;
    } else if (field.getLabel() == Field.Label.REPEATED) {
      kind = ProtoField.Kind.REPEATED;
    } else if (message.features().of(field).isImplicit()
        && oneOf.isEmpty()
        && type instanceof ProtoScalar) {
      kind = ProtoField.Kind.IMPLICIT;
    } else {
      kind = ProtoField.Kind.OPTIONAL;
    }
    return new ProtoField(field.getName(), field.getTag(), type, kind, oneOf);
  }

  private static ProtoMessage entry(String keyType, ProtoType value) {
    ProtoScalar key =
        ProtoScalar.named(keyType)
            .orElseThrow(() -> new IllegalArgumentException("a map's key is a " + keyType));
    ProtoMessage entry = new ProtoMessage(null);
    entry.define(
        List.of(
            new ProtoField("key", 1, key, ProtoField.Kind.IMPLICIT, ""),
            new ProtoField("value", 2, value, ProtoField.Kind.IMPLICIT, "")));
    return entry;
  }

  private ProtoType type(String name, FieldElement field, Declared scope) {
    Optional<ProtoScalar> scalar = ProtoScalar.named(name);
    if (scalar.isPresent()) {
      boolean isUnverified = name.equals("string") && !scope.features().of(field).isUtf8();
      return isUnverified ? ProtoScalar.UNVERIFIED_STRING : scalar.get();
    }
    Declared declared = files.require(name, scope);
    if (declared.element() instanceof EnumElement element) {
      return ProtoScalar.of(element);
    }
    if (declared.name().equals(WellKnownType.DECIMAL)) {
      ValueShape shape =
          ValueShape.decimal(
              parameter(field, "precision", ValueShape.MAX_PRECISION),
              parameter(field, "scale", -1));
      return forOneField(declared, WellKnownType.decimal(shape));
    }
    return declared.name().equals(AnyContents.NAME)
        ? forOneField(declared, new AnyContents(this))
        : message(declared);
  }

  private ProtoMessage forOneField(Declared declared, MessageMeaning meaning) {
    ProtoMessage message = new ProtoMessage(meaning);
    message.define(fields(declared));
    return message;
  }

  /** From {@code [(confluent.field_meta) = {params: [{key: "scale", value: "2"}]}]}. */
  private static int parameter(FieldElement field, String key, int fallback) {
    return field.getOptions().stream()
        .filter(option -> option.getName().endsWith("confluent.field_meta"))
        .flatMap(ProtoCompiler::blocks)
        .filter(block -> key.equals(block.get("key")))
        .map(block -> String.valueOf(block.get("value")))
        .filter(digits -> digits.matches("\\d{1,4}"))
        .map(Integer::valueOf)
        .findFirst()
        .orElse(fallback);
  }

  /** Each block in braces within an option, however that is spelled. */
  private static Stream<Map<?, ?>> blocks(Object value) {
    if (value instanceof OptionElement option) {
      return blocks(option.getValue());
    } else if (value instanceof List<?> list) {
      return list.stream().flatMap(ProtoCompiler::blocks);
    } else if (value instanceof Map<?, ?> block) {
      return Stream.concat(Stream.of(block), blocks(List.copyOf(block.values())));
    }
    return Stream.empty();
  }
}
