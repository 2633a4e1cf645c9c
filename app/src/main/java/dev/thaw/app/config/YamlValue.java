package dev.thaw.app.config;

import static java.util.Objects.requireNonNull;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.failure.NearestWord;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A value in the config file, with methods that read it as one type or another.
 *
 * @param path its key, such as {@code proxy.listen}
 */
record YamlValue(ConfigFile source, String path, Node node, int line) {
  private static final Pattern SECRET_KEY =
      Pattern.compile(
          "(?i)password|secret|token|credential|jaas|\\.key$|account-key|connection-string");
  private static final Pattern ADDRESS =
      Pattern.compile("(?:[A-Z_]+://)?(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]+)):(\\d{1,5})");
  private static final Pattern QUANTITY = Pattern.compile("(\\d[\\d_]{0,17})\\s*([a-z]*)");

  ConfigException error(String problem) {
    return source.error(line, (path.isEmpty() ? "the file" : path) + " " + problem);
  }

  boolean isNull() {
    return node.getTag().equals(Tag.NULL);
  }

  boolean isBlock() {
    return node instanceof MappingNode;
  }

  boolean isList() {
    return node instanceof SequenceNode;
  }

  YamlBlock mapping(String... known) {
    YamlBlock block = anyMapping();
    for (String key : block.entries().keySet()) {
      if (!List.of(known).contains(key)) {
        // A value that lacks the space after its colon is part of the key, and may be a secret.
        String shown = block.child(key.replaceFirst("(?s)[:=].*", ":…"));
        throw source.error(
            requireNonNull(block.entries().get(key)).line,
            "unknown key %s. The nearest known key is %s"
                .formatted(shown, NearestWord.of(key, List.of(known))));
      }
    }
    return block;
  }

  /** Reads a block whose keys the user chooses. */
  Map<String, YamlValue> entries() {
    return anyMapping().entries();
  }

  /** Reads a block of another library's properties, and keeps likely secrets out of logs. */
  Map<String, YamlValue> properties() {
    Map<String, YamlValue> entries = entries();
    entries.forEach(
        (key, value) -> {
          if (SECRET_KEY.matcher(key).find()) {
            SafeText.hide(value.rawText());
          }
        });
    return entries;
  }

  List<YamlValue> list() {
    if (node instanceof SequenceNode sequence) {
      return sequence.getValue().stream()
          .map(item -> new YamlValue(source, path, item, item.getStartMark().getLine() + 1))
          .toList();
    }
    throw error("must be a list, with a dash before each item");
  }

  /** Reads a list, or one string with commas between its items. Refuses an empty list. */
  List<YamlValue> commaSeparated() {
    List<YamlValue> items =
        isList()
            ? list()
            : Arrays.stream(text().split(",", -1))
                .filter(item -> !item.isBlank())
                .map(this::withText)
                .toList();
    if (items.isEmpty()) {
      throw error("is empty");
    }
    return items;
  }

  /** Reads the same as {@link #commaSeparated}, but allows an empty list. */
  List<YamlValue> items() {
    return isList() ? list() : commaSeparated();
  }

  /** Returns the text with variables replaced, and otherwise exactly as written. */
  String rawText() {
    if (!(node instanceof ScalarNode scalar)) {
      throw error("must be a single value, not a block or a list");
    }
    String text = source.substitute(scalar.getValue(), this);
    if (text.contains("\uFFFD")) {
      throw error("has a character that is not UTF-8. Save the file as UTF-8");
    }
    return text;
  }

  String text() {
    String text = rawText().replaceAll("^[\\s\\h]+|[\\s\\h]+$", "");
    if (text.isEmpty()) {
      throw error("is empty");
    }
    return text;
  }

  /** Returns {@link #rawText}, and keeps that text out of logs from now on. */
  String secret() {
    String secret = rawText();
    SafeText.hide(secret);
    return secret;
  }

  /** Resolves a path against the config file's folder. */
  Path resolve(String relative) {
    try {
      return source.resolve(relative);
    } catch (InvalidPathException e) {
      throw error("is not a path: " + e.getReason());
    }
  }

  Path toPath() {
    return resolve(text());
  }

  String fileText() {
    return source.fileText(toPath(), this);
  }

  HostPort address() {
    Matcher address = ADDRESS.matcher(text());
    int port = address.matches() ? Integer.parseInt(address.group(3)) : 0;
    if (port < 1 || port > 65_535) {
      throw expected("a host and a port, such as localhost:9092");
    }
    return new HostPort(address.group(1) != null ? address.group(1) : address.group(2), port);
  }

  /** Reads an enum constant, which users write in lower case with dashes. */
  <E extends Enum<E>> E choice(Class<E> type) {
    Map<String, E> choices = new LinkedHashMap<>();
    for (E constant : type.getEnumConstants()) {
      choices.put(word(constant.name()), constant);
    }
    E choice = choices.get(word(text()));
    if (choice == null) {
      throw expected(String.join(" or ", choices.keySet()));
    }
    return choice;
  }

  boolean flag() {
    return switch (word(text())) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw expected("true or false");
    };
  }

  long count() {
    return quantity("a whole number, such as 500000", unit -> unit.isEmpty() ? 1 : 0);
  }

  long count(long min, long max) {
    long count = count();
    if (count < min || count > max) {
      throw expected("from %d to %d".formatted(min, max));
    }
    return count;
  }

  long size(long min, long max) {
    long bytes =
        quantity(
            "a size, such as 256MiB",
            unit ->
                switch (unit) {
                  case "", "b" -> 1;
                  case "k", "kb", "kib" -> 1 << 10;
                  case "m", "mb", "mib" -> 1 << 20;
                  case "g", "gb", "gib" -> 1 << 30;
                  default -> 0;
                });
    if (bytes < min || bytes > max) {
      throw expected(
          bytes < min
              ? "at least %d KiB".formatted(min >> 10)
              : "at most %d MiB".formatted(max >> 20));
    }
    return bytes;
  }

  Duration duration(Duration min) {
    long millis =
        text().equals("0")
            ? 0
            : quantity(
                "a whole number and a unit (ms, s, m, h, d, w or y), such as 10s",
                unit ->
                    switch (unit) {
                      case "ms" -> 1;
                      case "s", "sec", "second", "seconds" -> 1000;
                      case "m", "min", "minute", "minutes" -> 60_000;
                      case "h", "hour", "hours" -> 3_600_000;
                      case "d", "day", "days" -> 86_400_000;
                      case "w", "week", "weeks" -> 7 * 86_400_000L;
                      case "y", "year", "years" -> 36_525 * 864_000L;
                      default -> 0;
                    });
    // Some people mean a month by M, and Thaw would trim after a minute.
    if (text().endsWith("M")) {
      throw expected("in minutes as m, or in days as d");
    }
    if (millis < min.toMillis()) {
      throw expected("at least " + min.toMillis() + "ms");
    }
    return Duration.ofMillis(millis);
  }

  ConfigException expected(String what) {
    return error("must be %s, not \"%s\"".formatted(what, text()));
  }

  private long quantity(String example, ToLongFunction<String> units) {
    Matcher quantity = QUANTITY.matcher(text().toLowerCase(Locale.ROOT));
    long unit = quantity.matches() ? units.applyAsLong(quantity.group(2)) : 0;
    if (unit == 0) {
      throw expected(example);
    }
    try {
      return Math.multiplyExact(Long.parseLong(quantity.group(1).replace("_", "")), unit);
    } catch (ArithmeticException e) {
      throw error("is too large");
    }
  }

  private YamlBlock anyMapping() {
    YamlBlock mapping = new YamlBlock(source, path, line, new LinkedHashMap<>());
    if (isNull()) {
      return mapping;
    }
    if (!(node instanceof MappingNode block)) {
      throw error("must be a block of keys. Check the indentation, and the space after each colon");
    }
    for (NodeTuple entry : block.getValue()) {
      int keyLine = entry.getKeyNode().getStartMark().getLine() + 1;
      if (!(entry.getKeyNode() instanceof ScalarNode name)) {
        throw source.error(keyLine, "a key must be a plain word");
      }
      String key = name.getValue();
      YamlValue value = new YamlValue(source, mapping.child(key), entry.getValueNode(), keyLine);
      YamlValue earlier = mapping.entries().put(key, value);
      if (earlier != null) {
        throw source.error(
            keyLine,
            "the key %s is repeated. It is also on line %d".formatted(value.path, earlier.line));
      }
    }
    return mapping;
  }

  private YamlValue withText(String text) {
    String escaped = text.replace("${", "$${");
    Node scalar =
        new ScalarNode(Tag.STR, escaped, node.getStartMark(), node.getEndMark(), ScalarStyle.PLAIN);
    return new YamlValue(source, path, scalar, line);
  }

  private static String word(String text) {
    return text.toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
