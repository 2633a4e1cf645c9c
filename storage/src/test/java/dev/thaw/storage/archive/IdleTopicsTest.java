package dev.thaw.storage.archive;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.Settings;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.kafka.TopicState;
import dev.thaw.storage.kafka.TopicSurvey;
import dev.thaw.storage.record.Range;
import dev.thaw.testkit.TestTopic;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;

/** Many topics to which nothing happens. The archiver's clock moves only when the test moves it. */
class IdleTopicsTest extends ArchiveFixture {
  /** Enough that no table is rechecked in the first three seconds. */
  private static final int TOPICS = 14;

  private final Instant start = Instant.now();
  private final Map<String, Integer> adminCalls = new ConcurrentHashMap<>();
  private final Set<String> touchedTables = ConcurrentHashMap.newKeySet();
  private final Set<String> caughtUp = ConcurrentHashMap.newKeySet();
  private final Map<String, String> stopped = new ConcurrentHashMap<>();

  @Test
  void costOneSurveyAndNoCatalogLoadAndYetNothingGoesUnnoticed() {
    List<TestTopic> topics =
        Stream.generate(() -> kafka.newTopic("idle", 1)).limit(TOPICS).toList();
    TestTopic woken = topics.get(0);
    TestTopic trimmed = topics.get(1).append(3);
    TestTopic rolledBack = topics.get(2).append(1);
    TestTopic dropped = topics.get(3);
    TestTopic recreated = topics.get(4);
    TestTopic reconfigured = topics.get(5);
    try (ArchiveScheduler scheduler = new ArchiveScheduler(countingContext(), listener())) {
      scheduler.workOn(
          topics.stream()
              .map(
                  one ->
                      archived(one, one.equals(rolledBack) ? KEEP : trim(0, Duration.ofMinutes(1))))
              .toList(),
          topics.stream().map(TestTopic::name).collect(toSet()));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> caughtUp.size() == TOPICS && scheduler.isAtRest());
      moveTo(1, scheduler, () -> adminCalls.getOrDefault("listOffsets", 0) >= 2);

      moveTo(2, scheduler, () -> adminCalls.getOrDefault("listOffsets", 0) >= 2);
      assertThat(adminCalls)
          .isEqualTo(
              Map.of(
                  "describeCluster",
                  1,
                  "describeTopics",
                  1,
                  "describeConfigs",
                  1,
                  "listOffsets",
                  2));
      assertThat(touchedTables).isEmpty();

      woken.append(1);
      recreated.recreate();
      reconfigured.configure("retention.ms", "123456789");
      rolledBack.append(1);
      moveTo(3, scheduler, () -> caughtUp.size() == 3 && stopped.containsKey(recreated.name()));
      assertThat(caughtUp).containsOnly(woken.name(), reconfigured.name(), rolledBack.name());
      assertThat(touchedTables)
          .containsOnly(woken.name(), recreated.name(), reconfigured.name(), rolledBack.name());
      assertThat(rowCount(woken)).isEqualTo("1");
      assertThat(trimmed.starts()).containsExactly(0L);

      Table table = real.loadTable(tableOf(rolledBack));
      table.manageSnapshots().rollbackTo(table.currentSnapshot().parentId()).commit();
      real.dropTable(tableOf(dropped), false);
      clockAhead = Duration.ofMinutes(2);
      await().until(() -> rowCount(rolledBack).equals("2"));
      await().until(() -> trimmed.starts().equals(List.of(3L)));
      await().until(() -> stopped.getOrDefault(dropped.name(), "").contains("has gone"));
    }
  }

  @Test
  void aMissingTopicSpoilsNoOtherAnswerOfASurvey() {
    topic.append(5).deleteBefore(2);

    Map<String, CompletableFuture<Optional<TopicState>>> states =
        TopicSurvey.ask(kafka.admin(), List.of(topic.name(), "missing"));

    assertThat(states.get("missing").join()).isEmpty();
    assertThat(states.get(topic.name()).join().orElseThrow().logs())
        .containsExactly(new Range(2, 5));
  }

  /** Failing jobs never rest, so this waits for a rest only while there are none. */
  private void moveTo(int seconds, ArchiveScheduler scheduler, Callable<Boolean> isDone) {
    adminCalls.clear();
    touchedTables.clear();
    caughtUp.clear();
    clockAhead = Duration.ofSeconds(seconds);
    await().until(() -> isDone.call() && (!stopped.isEmpty() || scheduler.isAtRest()));
  }

  private String rowCount(TestTopic of) {
    return real.loadTable(tableOf(of)).currentSnapshot().summary().get("total-records");
  }

  private static TableIdentifier tableOf(TestTopic topic) {
    return TableIdentifier.of(ID.namespace(), topic.name());
  }

  private static ArchivedTopic archived(TestTopic topic, Settings settings) {
    ArchiveSettings given = settings.of(topic).settings();
    return new ArchivedTopic(
        topic.name(),
        tableOf(topic),
        Optional.empty(),
        given,
        ColumnSettings.NONE,
        true,
        Optional.empty());
  }

  private ArchiverContext.Listener listener() {
    return new ArchiverContext.Listener() {
      @Override
      public void progress(String name, long done, long total) {
        if (done == total) {
          caughtUp.add(name);
        }
      }

      @Override
      public void stopped(String name, ArchiverActivity activity, Optional<String> cause) {
        if (activity == ArchiverActivity.ARCHIVING) {
          cause.ifPresent(text -> stopped.put(name, text));
        }
      }
    };
  }

  private ArchiverContext countingContext() {
    ArchiverContext plain = archiver(real);
    return new ArchiverContext(
        plain.clientProperties(),
        counting(plain.admin()),
        new InterceptingCatalog(real, Runnable::run).onUse(id -> touchedTables.add(id.name())),
        plain.registry(),
        plain.claims(),
        plain.groups(),
        plain.group(),
        plain.threads(),
        () -> start.plus(clockAhead));
  }

  private Admin counting(Admin admin) {
    return Admin.class.cast(
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Admin.class},
            (proxy, method, arguments) -> {
              adminCalls.merge(method.getName(), 1, Integer::sum);
              return method.invoke(admin, arguments);
            }));
  }
}
