package dev.thaw.app.config;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.SchemaReferences;
import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Reads the files that a {@code schema-file} refers to. A missing one is left out, since it may be
 * built in, be a URL, or matter only to Protobuf options.
 */
final class SchemaImports {
  private static final Pattern IMPORT =
      Pattern.compile("\\bimport\\s*(?:public|weak)?\\s*[\"']([^\"'\\n]+)[\"']\\s*;");
  private static final Pattern REF = Pattern.compile("\"\\$ref\"\\s*:\\s*\"([^\"#]+)");

  private final YamlValue where;
  private final Pattern reference;
  private final SchemaReferences references;

  /** The folders that protoc would search. Empty for JSON Schema, whose names are relative. */
  private final List<Path> roots;

  private SchemaImports(YamlValue where, Pattern reference, List<Path> roots) {
    this.where = where;
    this.reference = reference;
    this.roots = roots;
    references = new SchemaReferences(where.text());
  }

  /** Returns each file's text by its name, after the files that it refers to. */
  static Map<String, String> of(
      YamlValue file, PayloadFormat format, Optional<YamlValue> importPaths) {
    Path path = file.toPath();
    if (format == PayloadFormat.AVRO) {
      return Map.of();
    }
    List<Path> roots =
        importPaths
            .map(paths -> paths.commaSeparated().stream().map(SchemaImports::folder).toList())
            .orElse(List.of(folderOf(path)));
    SchemaImports imports =
        format == PayloadFormat.PROTOBUF
            ? new SchemaImports(file, IMPORT, roots)
            : new SchemaImports(file, REF, List.of());
    try {
      imports.addImportsOf(path, file.fileText());
    } catch (IOException | InvalidPathException | BadRecordException e) {
      throw file.error("has an import that cannot be read: " + e.getMessage());
    }
    return imports.references.texts();
  }

  private void addImportsOf(Path file, String text) throws IOException {
    for (MatchResult found : reference.matcher(text).results().toList()) {
      String name = found.group(1);
      if (!name.contains(":")) {
        references.add(name, () -> load(name, roots.isEmpty() ? List.of(folderOf(file)) : roots));
      }
    }
  }

  private Optional<String> load(String name, List<Path> folders) throws IOException {
    for (Path folder : folders) {
      Path file = folder.resolve(name);
      if (Files.isRegularFile(file)) {
        String text = where.source().fileText(file.normalize(), where);
        addImportsOf(file, text);
        return Optional.of(text);
      }
    }
    return Optional.empty();
  }

  private static Path folder(YamlValue value) {
    Path folder = value.toPath().toAbsolutePath();
    if (!Files.isDirectory(folder)) {
      throw value.error("has %s, which is not a folder".formatted(folder));
    }
    return folder;
  }

  private static Path folderOf(Path file) {
    return file.toAbsolutePath().resolveSibling("");
  }
}
