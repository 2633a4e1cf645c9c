package dev.thaw.app.config;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's keys, defaults and metrics are those of the code. */
class ManualTest {
  private static final Path DOCS = Path.of("../docs");
  private static final Path SOURCE = Path.of("src/main/java/dev/thaw/app");
  private static final Path PROXY_SOURCE = Path.of("../proxy/src/main");
  private static final Map<String, String> PLACES =
      Map.of("Keys", "", "Topics", "topic.", "Archive", "topic.archive.");

  @TempDir Path folder;

  /** {@code value} is the default, or null where that is not a plain value. */
  record Row(String key, String value) {}

  static List<Row> reference() throws IOException {
    List<Row> rows = new ArrayList<>();
    String place = null;
    for (String line : Files.readAllLines(DOCS.resolve("configuration.md"))) {
      if (line.startsWith("## ")) {
        place = PLACES.get(line.substring(3));
      } else if (place != null && line.startsWith("| `")) {
        String[] cells = line.split("\\|", -1);
        List<String> keys = found("`([^`]+)`", cells[1]);
        List<String> values =
            cells[2].matches("(,? `[^`]+`)+ ") ? found("`([^`]+)`", cells[2]) : List.of();
        for (int i = 0; i < keys.size(); i++) {
          rows.add(
              new Row(place + keys.get(i), values.size() == keys.size() ? values.get(i) : null));
        }
      }
    }
    assertThat(rows).hasSizeGreaterThan(50);
    return rows;
  }

  @Test
  void everyKeyInTheReferenceIsKnown() throws IOException {
    assertThat(errorWith("proxy.lissen")).contains("unknown key");
    for (Row row : reference()) {
      assertThat(errorWith(row.key)).as(row.key).doesNotContain("unknown key");
    }
  }

  @Test
  void everyDefaultInTheReferenceChangesNothing() throws IOException {
    for (Row row : reference()) {
      if (row.value != null
          && !row.key.endsWith("include-compacted")
          && !row.key.endsWith("dry-run")) {
        assertThat(meaning(load(row.key, row.value)))
            .as(row.key)
            .isEqualTo(meaning(load("kafka.bootstrap", "kafka:9092")));
      }
    }
  }

  @Test
  void everyKeyThatTheCodeReadsIsInTheManual() throws IOException {
    List<String> keys =
        found(
            "\\.(?:get|present|require|mapping)\\(\\s*\"([a-z-]+)\"",
            textIn(SOURCE.resolve("config")));
    List<String> words =
        found("([a-z][a-z-]*)", String.join(" ", found("(?s)(```.*?```|`[^`]+`)", textIn(DOCS))));

    assertThat(keys).hasSizeGreaterThan(80);
    assertThat(new TreeSet<>(keys)).filteredOn(key -> !words.contains(key)).isEmpty();
  }

  @Test
  void theManualAndTheAlertsHaveTheMetricsOfTheCode() throws IOException {
    Set<String> code =
        new TreeSet<>(found("\"(thaw\\.(?!yaml)[a-z.]+)\"", textIn(SOURCE) + textIn(PROXY_SOURCE)));
    Set<String> manual = metrics(Files.readString(DOCS.resolve("monitoring.md")));

    assertThat(manual).isEqualTo(code.stream().map(ManualTest::stem).collect(toSet()));
    assertThat(metrics(Files.readString(DOCS.resolve("examples/alerts.yaml"))))
        .isNotEmpty()
        .isSubsetOf(manual);
  }

  private static Set<String> metrics(String text) {
    return found("\\b(thaw_[a-z_]+)", text).stream().map(ManualTest::stem).collect(toSet());
  }

  /** Without the endings that Prometheus' registry adds. */
  private static String stem(String metric) {
    return metric.replace('.', '_').replaceFirst("(_bytes|_seconds)?(_total|_bucket)?$", "");
  }

  private String errorWith(String key) throws IOException {
    try {
      load(key, "x");
      return "";
    } catch (ConfigException e) {
      return e.getMessage();
    }
  }

  private ThawConfig load(String key, String value) throws IOException {
    ObjectNode root = new JsonMapper().createObjectNode();
    root.putObject("kafka").put("bootstrap", "kafka:9092");
    root.putObject("catalog").put("uri", "jdbc:sqlite:catalog.db").put("warehouse", "warehouse");
    ObjectNode topic = root.putArray("topics").addObject().put("name", "orders");
    topic.putObject("archive");
    List<String> path = List.of(key.replaceFirst("^topic\\.", "").split("\\.", -1));
    ObjectNode node = key.startsWith("topic.") ? topic : root;
    for (String step : path.subList(0, path.size() - 1)) {
      node = node.withObjectProperty(step);
    }
    node.put(path.get(path.size() - 1), value);
    return ThawConfig.load(Files.writeString(folder.resolve("thaw.yaml"), root.toPrettyString()));
  }

  private static List<Object> meaning(ThawConfig config) {
    return List.of(
        config.proxy(),
        config.http(),
        config.replay(),
        config.coldLimits(),
        config.sql(),
        config.topics().served("orders"),
        config.topics().rule("orders"));
  }

  private static String textIn(Path root) throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(path -> path.toString().matches(".*\\.(java|md)")).toList()) {
        text.append(Files.readString(file));
      }
    }
    return text.toString();
  }

  private static List<String> found(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
