package dev.thaw.codec.decode.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OptionElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import dev.thaw.codec.format.WriterSchema;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The types that a writer's files declare, by their full names. Wire's own linker would refuse a
 * schema for a missing import that only its options use.
 */
public final class ProtoFiles {
  /** A registry lists no reference for these, so their files are on the class path. */
  private static final Pattern BUILT_IN =
      Pattern.compile("google/[\\w/]+\\.proto|confluent/type/decimal\\.proto");

  private static final Pattern MAP = Pattern.compile("map<\\s*(\\w+)\\s*,\\s*([\\w.]+)\\s*>");

  /** A message or an enum. */
  public record Declared(String name, TypeElement element, ProtoFeatures features) {}

  /** The types of a map's keys and values, as they are named within {@code scope}. */
  public record MapTypes(String key, String value, Declared scope) {}

  private record File(ProtoFileElement element, ProtoFeatures features) {}

  private final Map<String, Declared> types = new HashMap<>();
  private final Set<String> loaded = new HashSet<>();
  private final ProtoFileElement main;

  public ProtoFiles(WriterSchema schema) {
    File own = parse("schema", schema.text());
    main = own.element();
    loaded.addAll(schema.references().keySet());
    schema.references().forEach((name, text) -> declare(parse(name, text)));
    declare(own);
  }

  /** That of the writer's own file, or empty. */
  public String packageName() {
    return packageOf(main);
  }

  /** The messages at the top of the writer's own file, in order. */
  public List<Declared> topMessages() {
    return messages(packageOf(main), main.getTypes());
  }

  public List<Declared> nestedMessages(Declared message) {
    return messages(message.name(), message.element().getNestedTypes());
  }

  /** The message or enum that a field of {@code scope} names. */
  public Declared require(String name, Declared scope) {
    return resolve(name, scope.name())
        .orElseThrow(() -> new IllegalArgumentException("no file declares the type " + name));
  }

  /** The message that has that full name. */
  Optional<Declared> message(String name) {
    return Optional.ofNullable(types.get(name))
        .filter(it -> it.element() instanceof MessageElement);
  }

  /** A message's own name, or its full one if another message has the same. */
  String shortName(String fullName) {
    String own = fullName.substring(fullName.lastIndexOf('.') + 1);
    long namesakes =
        types.values().stream().filter(it -> it.element().getName().equals(own)).count();
    return namesakes > 1 ? fullName : own;
  }

  /** A schema that was printed from a descriptor spells a map as its repeated entry message. */
  public Optional<MapTypes> mapOf(FieldElement field, Declared message) {
    Matcher map = MAP.matcher(field.getType());
    if (map.matches()) {
      return Optional.of(new MapTypes(map.group(1), map.group(2), message));
    }
    return resolve(field.getType(), message.name())
        .filter(found -> found.element().getOptions().stream().anyMatch(ProtoFiles::isMapEntry))
        .map(
            found -> {
              List<FieldElement> pair = ((MessageElement) found.element()).getFields();
              return new MapTypes(pair.get(0).getType(), pair.get(1).getType(), found);
            });
  }

  private static boolean isMapEntry(OptionElement option) {
    return option.getName().equals("map_entry") && option.getValue().equals("true");
  }

  /** As protoc does, looks in the innermost scope first. */
  private Optional<Declared> resolve(String name, String scope) {
    if (name.startsWith(".")) {
      return Optional.ofNullable(types.get(name.substring(1)));
    }
    Declared found = types.get(qualify(scope, name));
    return found != null || scope.isEmpty()
        ? Optional.ofNullable(found)
        : resolve(name, scope.substring(0, Math.max(0, scope.lastIndexOf('.'))));
  }

  private List<Declared> messages(String scope, List<TypeElement> elements) {
    return elements.stream()
        .filter(MessageElement.class::isInstance)
        .map(element -> Objects.requireNonNull(types.get(qualify(scope, element.getName()))))
        .toList();
  }

  private void declare(File parsed) {
    ProtoFileElement file = parsed.element();
    for (String name :
        Stream.of(file.getImports(), file.getPublicImports(), file.getWeakImports())
            .flatMap(List::stream)
            .toList()) {
      if (BUILT_IN.matcher(name).matches() && loaded.add(name)) {
        resource(name).ifPresent(text -> declare(parse(name, text)));
      }
    }
    declare(packageOf(file), file.getTypes(), parsed.features());
  }

  private void declare(String scope, List<TypeElement> elements, ProtoFeatures outer) {
    for (TypeElement element : elements) {
      String name = qualify(scope, element.getName());
      ProtoFeatures features = outer.with(element.getOptions());
      types.put(name, new Declared(name, element, features));
      declare(name, element.getNestedTypes(), features);
      if (element instanceof MessageElement message) {
        declare(name, ProtoGroups.messagesIn(message), features);
      }
    }
  }

  private static String packageOf(ProtoFileElement file) {
    return Objects.requireNonNullElse(file.getPackageName(), "");
  }

  private static String qualify(String scope, String name) {
    return scope.isEmpty() ? name : scope + "." + name;
  }

  private static File parse(String name, String text) {
    Optional<String> edition = EditionText.asProto3(text);
    ProtoFileElement file = ProtoParser.Companion.parse(Location.get(name), edition.orElse(text));
    ProtoFeatures ofSyntax =
        file.getSyntax() == Syntax.PROTO_3 ? ProtoFeatures.PROTO_3 : ProtoFeatures.PROTO_2;
    return new File(
        file, edition.isPresent() ? ProtoFeatures.EDITIONS.with(file.getOptions()) : ofSyntax);
  }

  private static Optional<String> resource(String name) {
    try (InputStream in = ProtoFiles.class.getResourceAsStream("/" + name)) {
      return in == null ? Optional.empty() : Optional.of(new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
