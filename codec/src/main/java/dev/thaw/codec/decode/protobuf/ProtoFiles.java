package dev.thaw.codec.decode.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.decode.protobuf.ProtoFile.Field;
import dev.thaw.codec.decode.protobuf.ProtoFile.Message;
import dev.thaw.codec.format.WriterSchema;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The types that a writer's .proto file and its imports declare, by their full names. Wire's own
 * linker would refuse a schema for a missing import that only its options use.
 */
public final class ProtoFiles {
  /** A registry lists no reference for these imports, so the files are on the class path. */
  private static final Pattern BUILT_IN =
      Pattern.compile("google/[\\w/]+\\.proto|confluent/type/decimal\\.proto");

  private static final Pattern MAP = Pattern.compile("map<\\s*(\\w+)\\s*,\\s*([\\w.]+)\\s*>");

  /** The key and the value of a map field, each as that field with another type. */
  public record MapTypes(Field key, Field value) {}

  private final Map<String, ProtoFile.Type> types = new HashMap<>();
  private final Set<String> loaded = new HashSet<>();
  private final ProtoFile writerFile;

  public ProtoFiles(WriterSchema schema) {
    writerFile = ProtoFileParser.parse("schema", schema.text());
    loaded.addAll(schema.references().keySet());
    schema.references().forEach((name, text) -> declare(ProtoFileParser.parse(name, text)));
    declare(writerFile);
  }

  public ProtoFile writerFile() {
    return writerFile;
  }

  /** Returns the message or enum that a field names. Throws if no file declares it. */
  public ProtoFile.Type typeOf(Field field) {
    return resolve(field.type(), field.scope())
        .orElseThrow(
            () -> new IllegalArgumentException("no file declares the type " + field.type()));
  }

  public @Nullable Message message(String fullName) {
    return types.get(fullName) instanceof Message message ? message : null;
  }

  /** Returns a message's simple name, or its full name if another type has the same simple name. */
  String shortName(Message message) {
    String own = message.simpleName();
    long namesakes = types.values().stream().filter(it -> it.simpleName().equals(own)).count();
    return namesakes > 1 ? message.fullName() : own;
  }

  /** A schema that was printed from a descriptor spells a map as its repeated entry message. */
  public Optional<MapTypes> mapOf(Field field) {
    Matcher map = MAP.matcher(field.type());
    if (map.matches()) {
      return Optional.of(mapTypes(field, map.group(1), map.group(2), field.scope()));
    } else if (resolve(field.type(), field.scope()).orElse(null) instanceof Message entry
        && entry.isMapEntry()) {
      List<Field> pair = entry.fields();
      return Optional.of(mapTypes(field, pair.get(0).type(), pair.get(1).type(), entry.fullName()));
    }
    return Optional.empty();
  }

  private static MapTypes mapTypes(Field map, String key, String value, String scope) {
    return new MapTypes(map.withType(key, scope), map.withType(value, scope));
  }

  /** Looks in the innermost scope first, as protoc does. */
  private Optional<ProtoFile.Type> resolve(String name, String scope) {
    if (name.startsWith(".")) {
      return Optional.ofNullable(types.get(name.substring(1)));
    }
    ProtoFile.Type found = types.get(ProtoFile.qualify(scope, name));
    return found != null || scope.isEmpty()
        ? Optional.ofNullable(found)
        : resolve(name, scope.substring(0, Math.max(0, scope.lastIndexOf('.'))));
  }

  private void declare(ProtoFile file) {
    for (String name : file.imports()) {
      if (BUILT_IN.matcher(name).matches() && loaded.add(name)) {
        resource(name).ifPresent(text -> declare(ProtoFileParser.parse(name, text)));
      }
    }
    types.putAll(file.types());
  }

  private static Optional<String> resource(String name) {
    try (InputStream in = ProtoFiles.class.getResourceAsStream("/" + name)) {
      return in == null ? Optional.empty() : Optional.of(new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
