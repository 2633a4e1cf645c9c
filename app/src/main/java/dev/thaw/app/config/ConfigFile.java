package dev.thaw.app.config;

import dev.thaw.storage.failure.ErrorCauses;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.XmlStreamReader;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;

/** The config file itself: its text, its folder, and the variables that it may use. */
record ConfigFile(Path file, Map<String, String> environment) {
  private static final int MAX_BYTES = 3 << 20;
  private static final Pattern VARIABLE = Pattern.compile("\\$?\\$\\{([^}]*)}");

  String text() {
    try {
      return read(file);
    } catch (IOException e) {
      throw new ConfigException(file + ": " + problem(e));
    }
  }

  YamlValue root(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    try {
      Node node = new Yaml(options).compose(new StringReader(text));
      if (node == null) {
        throw error(1, "the file is empty. It needs at least kafka.bootstrap");
      }
      return new YamlValue(this, "", node, 1);
    } catch (MarkedYAMLException e) {
      // The exception's own message quotes the line, which may hold a secret.
      String context =
          e.getContextMark() == null
              ? ""
              : ", %s from line %d".formatted(e.getContext(), e.getContextMark().getLine() + 1);
      throw error(
          e.getProblemMark().getLine() + 1,
          "this is not valid YAML: " + e.getProblem() + context + hint(text));
    } catch (YAMLException e) {
      throw new ConfigException(file + ": this is not valid YAML: " + e.getMessage() + hint(text));
    }
  }

  /** Names the invisible causes of a syntax error. */
  private static String hint(String text) {
    int space = text.indexOf('\u00a0');
    if (text.contains("\0")) {
      return ". Save the file as UTF-8";
    }
    return space < 0
        ? ""
        : ". Line %d has a no-break space, which YAML does not take as a space"
            .formatted(text.substring(0, space + 1).lines().count());
  }

  ConfigException error(int line, String problem) {
    return new ConfigException("%s:%d: %s".formatted(file, line, problem));
  }

  Path resolve(String path) {
    return file.toAbsolutePath().resolveSibling(path).normalize();
  }

  /** Replaces ${NAME} and ${file:PATH}. A doubled dollar sign keeps one as it is. */
  String substitute(String text, YamlValue where) {
    return VARIABLE
        .matcher(text)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group().startsWith("$$")
                        ? found.group().substring(1)
                        : variable(found.group(1).strip(), where)));
  }

  /** Reads a file that the config names, without the line breaks at its end. */
  String fileText(Path path, YamlValue where) {
    try {
      return read(path).replaceFirst("[\r\n]+\\z", "");
    } catch (IOException e) {
      throw where.error("cannot read %s: %s".formatted(path, problem(e)));
    }
  }

  private String variable(String name, YamlValue where) {
    if (name.startsWith("file:")) {
      return fileText(where.resolve(name.substring("file:".length()).strip()), where);
    }
    String value = environment.get(name);
    if (value == null) {
      throw where.error("needs the environment variable %s, which is not set".formatted(name));
    }
    return value;
  }

  /** Reads UTF-8, or the encoding that a byte order mark names: Windows often saves UTF-16. */
  private static String read(Path path) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(path)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw new IOException("the file is larger than %d MiB".formatted(MAX_BYTES >> 20));
    }
    // Despite its name, this class also reads text that is not XML. It replaces a byte that is not
    // UTF-8, so one in a comment does no harm. YamlValue refuses one in a value.
    try (Reader reader = XmlStreamReader.builder().setByteArray(bytes).get()) {
      return IOUtils.toString(reader);
    }
  }

  static String problem(Exception e) {
    return e instanceof NoSuchFileException ? "there is no such file" : ErrorCauses.describe(e);
  }
}
