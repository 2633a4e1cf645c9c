package dev.thaw.app.http.status;

import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.archive.settings.ArchiverActivity;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** What has stopped in this process's archiver, by topic. From any thread. */
public final class ArchiverFaults {
  private record Task(String topic, ArchiverActivity work) {}

  private final Map<Task, String> causes = new ConcurrentHashMap<>();

  /** Without a cause, the work goes on again. */
  public void set(String topic, ArchiverActivity work, Optional<String> cause) {
    cause.ifPresentOrElse(
        text -> causes.put(new Task(topic, work), text),
        () -> causes.remove(new Task(topic, work)));
  }

  /** Each topic's first cause, in the order of {@link ArchiverActivity}. */
  public Map<String, String> byTopic() {
    return causes.entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getKey().work))
        .collect(
            toMap(
                entry -> entry.getKey().topic,
                entry -> "Its %s has stopped: %s".formatted(entry.getKey().work, entry.getValue()),
                (first, later) -> first));
  }
}
