package dev.thaw.integration.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Programs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A real consumer in a process of its own. Its program takes {@code BOOTSTRAP TOPIC COUNT START
 * VALUE}, prints that many records as {@link #lines} does, commits if it is in a group, and ends.
 */
public enum Client {
  JAVA_4,
  JAVA_4_NEW_GROUP_PROTOCOL,
  JAVA_3,
  JAVA_2,
  KCAT,
  LIBRDKAFKA,
  LIBRDKAFKA_NEW_GROUP_PROTOCOL,
  KAFKA_PYTHON,
  KAFKAJS,
  KAFKA_PYTHON_WITH_CODECS,
  KAFKAJS_WITH_CODECS;

  /** The arguments START and VALUE. A group that has no offset, or loses it, starts again. */
  record Start(String kind, String value) {
    static final Start BEGINNING = new Start("beginning", "none");

    static Start time(long timestamp) {
      return new Start("time", String.valueOf(timestamp));
    }

    static Start group(String name) {
      return new Start("group", name);
    }
  }

  /** What it printed: partition by partition, each in the order it came. */
  List<String> read(String bootstrap, TestTopic topic, int count, Start start) throws Exception {
    try (ChildProcess child = start(bootstrap, topic, count, start)) {
      return output(child);
    }
  }

  ChildProcess start(String bootstrap, TestTopic topic, int count, Start start) throws IOException {
    String[] common = {bootstrap, topic.name(), String.valueOf(count), start.kind, start.value};
    return switch (this) {
      case JAVA_4 -> java("kafka-tools", "classic", common);
      case JAVA_4_NEW_GROUP_PROTOCOL -> java("kafka-tools", "consumer", common);
      case JAVA_3 -> java("kafka-3", "classic", common);
      case JAVA_2 -> java("kafka-2", "classic", common);
      case KCAT -> kcat(bootstrap, topic.name(), count, start);
      case LIBRDKAFKA -> librdkafka("classic", common);
      case LIBRDKAFKA_NEW_GROUP_PROTOCOL -> librdkafka("consumer", common);
      // Debian's own Python, which alone has Debian's packages.
      case KAFKA_PYTHON -> kafkaPython("/usr/bin/python3", common);
      case KAFKA_PYTHON_WITH_CODECS ->
          kafkaPython(Programs.client("kafka-python/bin/python").toString(), common);
      case KAFKAJS -> kafkaJs("read_kafkajs.cjs", common);
      case KAFKAJS_WITH_CODECS -> kafkaJs("read_kafkajs_add_ons.cjs", common);
    };
  }

  static List<String> output(ChildProcess child) throws InterruptedException {
    assertThat(child.exitCode()).as(child.stderr()).isZero();
    return byPartition(child.stdout().lines());
  }

  public static List<String> byPartition(Stream<String> lines) {
    return lines
        .sorted(Comparator.comparing(line -> line.substring(0, line.indexOf(' '))))
        .toList();
  }

  /** For records of ASCII text. The lengths tell null from empty. */
  static List<String> lines(List<SeenRecord> records) {
    return records.stream()
        .map(
            record ->
                "%d %d %d %s %s [%s]"
                    .formatted(
                        record.partition(),
                        record.offset(),
                        record.timestamp(),
                        sized(record.key()),
                        sized(record.value()),
                        record.headers().stream()
                            .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
                            .collect(joining(","))))
        .toList();
  }

  private static String sized(@Nullable ByteBuffer text) {
    return text == null ? "-1:" : text.remaining() + ":" + UTF_8.decode(text.duplicate());
  }

  private static ChildProcess java(String jars, String protocol, String[] common)
      throws IOException {
    return Programs.java(
        Programs.client(jars), ReadWithJava.class, with(List.of(protocol), common));
  }

  private static ChildProcess librdkafka(String protocol, String[] common) throws IOException {
    String python = Programs.client("librdkafka/bin/python").toString();
    return new ChildProcess(
        with(List.of(python, Programs.script("read_librdkafka.py"), protocol), common));
  }

  private static ChildProcess kafkaPython(String python, String[] common) throws IOException {
    return new ChildProcess(with(List.of(python, Programs.script("read_kafka_python.py")), common));
  }

  private static ChildProcess kafkaJs(String script, String[] common) throws IOException {
    String library = Programs.client("npm/node_modules/kafkajs").toString();
    return new ChildProcess(with(List.of("node", Programs.script(script), library), common));
  }

  private static ChildProcess kcat(String bootstrap, String topic, int count, Start start)
      throws IOException {
    List<String> kcat =
        List.of("kcat", "-b", bootstrap, "-qu", "-c" + count, "-f", "%p %o %T %K:%k %S:%s [%h]\\n");
    String reset = "-Xauto.offset.reset=" + (start.kind.equals("group") ? "earliest" : "error");
    return new ChildProcess(
        switch (start.kind) {
          case "beginning" -> with(kcat, reset, "-C", "-t", topic, "-o", "beginning");
          case "time" -> with(kcat, reset, "-C", "-t", topic, "-o", "s@" + start.value);
          default -> with(kcat, reset, "-G", start.value, topic);
        });
  }

  private static List<String> with(List<String> first, String... more) {
    return Stream.concat(first.stream(), Stream.of(more)).toList();
  }
}
