package dev.thaw.app.http.status;

import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.archive.settings.ArchiverActivity;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** What has stopped in this process's archiver, by topic. Any thread may use it. */
public final class ArchiverFaults {
  private record Task(String topic, ArchiverActivity activity) {}

  private final Map<Task, String> causes = new ConcurrentHashMap<>();

  /** An empty cause means that the activity has resumed. */
  public void set(String topic, ArchiverActivity activity, Optional<String> cause) {
    cause.ifPresentOrElse(
        text -> causes.put(new Task(topic, activity), text),
        () -> causes.remove(new Task(topic, activity)));
  }

  /** Returns each topic's first cause, in the order of {@link ArchiverActivity}. */
  public Map<String, String> byTopic() {
    return causes.entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getKey().activity))
        .collect(
            toMap(
                entry -> entry.getKey().topic,
                entry ->
                    "Its %s has stopped: %s".formatted(entry.getKey().activity, entry.getValue()),
                (first, later) -> first));
  }
}
