package dev.thaw.storage.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.table.write.ValueStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.Catalog;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Archivers as members of one group. */
class ArchiveSchedulerTest extends ArchiveFixture {
  private final List<ArchiveScheduler> crews = new ArrayList<>();

  @AfterEach
  void stop() {
    crews.parallelStream().forEach(ArchiveScheduler::close);
  }

  @Test
  void commitsBeforeItsTimeWhenAFilesWorthIsWaiting() {
    ArchiveSettings seldom =
        new ArchiveSettings(
            Duration.ofHours(1),
            Optional.empty(),
            64 << 10,
            ValueStore.BOTH,
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Set.of());
    topic.append(500);
    join(
        real,
        new ArchivedTopic(
            topic.name(),
            ID,
            Optional.empty(),
            seldom,
            ColumnSettings.NONE,
            true,
            Optional.empty()),
        new ArchiverContext.Listener() {});
    await().ignoreExceptions().until(() -> coverage().end() == 500);

    topic.append(20_000);
    clockAhead = Duration.ofSeconds(10);

    await().until(() -> coverage().end() == 20_500);
  }

  @Test
  @Tag("external")
  void eightShareATableWhoseCommitsTakeASecondAndAllMakeProgress() {
    topic = kafka.newTopic("eight", 8);
    archive(KEEP);
    AtomicIntegerArray commits = new AtomicIntegerArray(8);
    IntStream.range(0, 8).forEach(member -> joinSlowly(() -> commits.incrementAndGet(member)));

    // Each always has something to commit, so none gets its turn from another's idleness.
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(200))
        .until(
            () -> {
              topic.append(1);
              return IntStream.range(0, 8).allMatch(member -> commits.get(member) >= 4);
            });

    System.out.println("commits by member: " + commits);
    assertThat(IntStream.range(0, 8).map(commits::get)).allMatch(count -> count <= 12);
    await().atMost(Duration.ofMinutes(1)).until(() -> topic.starts().equals(topic.ends()));
    IntStream.range(0, 8)
        .forEach(
            partition ->
                assertThat(offsets(partition)).isEqualTo(range(0, topic.ends().get(partition))));
  }

  /** Adds a member whose commits take a second, and reports each one that archives records. */
  private void joinSlowly(Runnable onCommit) {
    AtomicBoolean hasLanded = new AtomicBoolean();
    Catalog slow =
        new InterceptingCatalog(
            real,
            commit -> {
              LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
              commit.run();
              hasLanded.set(true);
            });
    join(
        slow,
        TRIM.of(topic),
        new ArchiverContext.Listener() {
          @Override
          public void committed(String name, long records, long undecoded) {
            // This is called for each partition, and the first member to join may have them all.
            if (hasLanded.getAndSet(false)) {
              onCommit.run();
            }
          }
        });
  }

  private void join(Catalog through, ArchivedTopic archived, ArchiverContext.Listener listener) {
    ArchiveScheduler crew = new ArchiveScheduler(archiver(through), listener);
    crews.add(crew);
    crew.workOn(List.of(archived), Set.of(archived.name()));
  }
}
