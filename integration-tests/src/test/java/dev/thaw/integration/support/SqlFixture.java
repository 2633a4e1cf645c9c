package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** For tests that query Thaw's REST catalog. */
public abstract class SqlFixture extends EndToEnd {
  public Engine engine;

  public void start() {
    thaw.start();
    engine = new Engine(thaw, Map.of());
  }

  @AfterEach
  void disconnect() throws IOException {
    if (engine != null) {
      engine.close();
    }
  }

  /** The files that Thaw creates or deletes during {@code action}. */
  public List<String> writesOf(Runnable action) {
    List<String> written = new CopyOnWriteArrayList<>();
    thaw.faults.beforeWrite(written::add);
    action.run();
    thaw.faults.heal();
    return written;
  }

  /** To partition 0. */
  public static TestTopic send(TestTopic topic, String... values) {
    return topic.send(
        Stream.of(values)
            .map(
                value ->
                    topic.record(
                        0,
                        1_700_000_000_000L,
                        value == null ? null : value.replace('\'', '"').getBytes(UTF_8)))
            .toList());
  }
}
