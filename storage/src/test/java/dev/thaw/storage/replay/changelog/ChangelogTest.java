package dev.thaw.storage.replay.changelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.settings.ChangeSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.parquet.ParquetResources;
import dev.thaw.storage.table.plan.PlanResources;
import dev.thaw.storage.table.plan.TablePlanner;
import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** That a changelog keeps its offsets through races, crashes, other settings and maintenance. */
class ChangelogTest extends ChangesFixture {
  /** Ends a writer as a kill would: nothing catches it. */
  private static final class Killed extends Error {}

  private Duration ahead = Duration.ZERO;
  private DataFile first;

  @BeforeEach
  void fill() {
    create();
    first = append("1=a", "2=b");
  }

  @Test
  void ofTwoReplicasThatRaceOneCommits() {
    poll();
    InterceptingCatalog catalog = new InterceptingCatalog(lake.catalog, Runnable::run);
    ChangelogReader loser = writer();
    DataFile second = rewrite(first, "1=A", "2=b");
    catalog.aroundNextCommit(
        commit -> {
          rewrite(second, "1=AA");
          assertThat(poll()).containsExactly("1=A", "2=null", "1=AA");
          commit.run();
        });
    load(loser, catalog);
    assertThat(poll()).isEmpty();

    append("2=again");
    load(loser, catalog);
    assertThat(poll()).containsExactly("2=again");
    assertThat(badRows().total()).isZero();
  }

  @Test
  void aCommitThatLandedButWasReportedLostIsNotRepeated() {
    InterceptingCatalog catalog = new InterceptingCatalog(lake.catalog, Runnable::run);
    catalog.aroundNextCommit(
        commit -> {
          commit.run();
          throw new CommitStateUnknownException(new IOException("reset"));
        });
    load(writer(), catalog);

    assertThat(poll()).containsExactly("1=a", "2=b");
  }

  @Test
  void aLongComparisonThatIsKilledAtEachCommitLosesAndRepeatsNothing() {
    poll();
    // So many keys leave the heap for a file.
    List<String> rows = IntStream.range(3, 3000).mapToObj(id -> id + "=x").toList();
    rewrite(first, Stream.concat(rows.stream(), Stream.of("1=A", "2=b")).toArray(String[]::new));
    int kills = 0;
    for (boolean isDone = false; !isDone; ) {
      AtomicInteger commits = new AtomicInteger();
      Catalog catalog =
          new InterceptingCatalog(
              lake.catalog,
              commit -> {
                if (commits.incrementAndGet() > 1) {
                  throw new Killed();
                }
                commit.run();
              });
      // Time passes so quickly that the writer commits after some hundred rows.
      InstantSource hurried =
          () -> {
            ahead = ahead.plusMillis(300);
            return Instant.now().plus(ahead);
          };
      try {
        load(writer(hurried, false), catalog);
        isDone = true;
      } catch (Killed e) {
        kills++;
        assertThat(kills).as("each run makes progress").isLessThan(30);
      }
    }

    assertThat(kills).isGreaterThan(1);
    assertThat(poll()).isEqualTo(Stream.concat(rows.stream(), Stream.of("1=A")).toList());
    assertThat(badRows().total()).as("no row is counted twice").isZero();
  }

  @Test
  void recordsThatOutgrowTheirBuffersComeBackWhole() {
    partitions = OptionalInt.of(4);
    List<String> rows =
        IntStream.range(3, 3000)
            .mapToObj(id -> id + "=" + "x".repeat(id % 100 == 0 ? 20_000 : 500))
            .toList();
    append(rows.toArray(String[]::new));

    assertThat(Set.copyOf(poll()).containsAll(rows)).isTrue();
    assertThat(new LakeTable(changelog()).files()).hasSize(partitions.getAsInt() + 1);
  }

  @Test
  void changesCanNeitherBeAddedToATopicNorTakenFromIt() {
    Optional<ChangeSettings> wanted = changes;
    changes = Optional.empty();
    view();
    changes = wanted;
    assertRefused("topic events was first served with no `changes`");

    lake.catalog.dropTable(CHANGELOG);
    assertThat(poll()).hasSize(2);
    changes = Optional.empty();
    assertRefused("topic events was first served with `changes`");
  }

  @Test
  void whatDecidesARecordIsFixedAtFirstUse() {
    poll();
    partitions = OptionalInt.of(2);
    assertRefused("first served with `partitions: 1`");
    partitions = OptionalInt.empty();

    changes = Optional.of(new ChangeSettings(List.of("name"), Optional.empty()));
    assertRefused("first served with `changes.key: [id]`");
    changes = Optional.of(new ChangeSettings(List.of("id"), Optional.of("id > 1")));
    assertRefused("first served with the settings {rebuild.value.format=json}");
    changes = Optional.of(new ChangeSettings(List.of("id"), Optional.empty()));

    rebuild =
        Optional.of(
            new RebuildSettings(
                Optional.of(RebuildSettings.PayloadRule.of(PayloadFormat.JSON)), Optional.empty()));
    assertRefused("first served with the settings");
    rebuild = Optional.empty();

    tableId = TableIdentifier.of("lake", "other");
    LakeTable.create(lake.catalog, tableId.toString(), table.table().schema());
    assertRefused("first served with the table lake.events");
    tableId = TableIdentifier.of("lake", "renamed");
    lake.catalog.renameTable(Lake.ID, tableId);
    assertThat(poll()).isEmpty();
  }

  @Test
  void aChangelogThatHasLostCommitsIsNotServed() {
    poll();
    long earlier = changelog().currentSnapshot().snapshotId();
    append("3=c");
    poll();

    changelog().manageSnapshots().rollbackTo(earlier).commit();
    assertThatThrownBy(this::view).rootCause().hasMessageContaining("was rolled back");
    lake.catalog.dropTable(CHANGELOG);
    assertThatThrownBy(this::view).rootCause().hasMessageContaining("was dropped");
  }

  @Test
  void aCommandReadsTheChangelogAsItIs() {
    replica = lake.history(32 << 20, 1 << 30, ContentsReaderFactory.readOnly(Optional.empty()));
    assertThat(poll()).isEmpty();
    assertThat(view().contents().fidelity().notes()).anyMatch(note -> note.contains("has changes"));
    assertThat(lake.catalog.tableExists(CHANGELOG)).isFalse();

    load(writer(), lake.catalog);
    assertThat(poll()).containsExactly("1=a", "2=b");
    assertThat(view().contents().fidelity().notes())
        .noneMatch(note -> note.contains("has changes"));
  }

  @Test
  void filesAndSnapshotsDoNotPileUpAndAnErasedKeyLeavesNoByte() throws IOException {
    ChangelogReader keeper = writer();
    DataFile secret = append("424242=secret");
    load(keeper, lake.catalog);
    table.table().newDelete().deleteFile(secret).commit();
    for (int i = 0; i < 10; i++) {
      first = rewrite(first, "1=a" + i, "2=b");
      load(keeper, lake.catalog);
    }
    poll();
    assertThat(storedBytes()).contains("secret");

    new LakeTable(changelog())
        .deleteByRewriting(
            row -> "424242".equals(Lake.text((ByteBuffer) row.getField("kafka_key"))));
    consumed.removeIf(record -> show(record).startsWith("424242="));
    assertThat(Lake.replay(view())).as("the others keep their offsets").isEqualTo(consumed);
    for (int day = 0; day < 7; day++) {
      ahead = ahead.plusDays(1);
      if (keeper.isOutdated(lake.catalog)) {
        load(keeper, lake.catalog);
      }
    }

    assertThat(storedBytes()).doesNotContain("secret", "424242");
    assertThat(changelog().snapshots()).hasSize(1);
    assertThat(dataFiles()).as("the records and the notes").hasSize(2);
    rewrite(first, "1=a9");
    assertThat(poll()).containsExactly("2=null");
  }

  @Test
  void withoutItsNotesEveryKeyIsSentAgain() {
    poll();
    changelog().newDelete().deleteFromRowFilter(Expressions.equal("kafka_partition", 1)).commit();
    restart();
    rewrite(first, "1=a");

    assertThat(poll()).containsExactly("2=null", "1=a");
  }

  private List<Path> dataFiles() throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(changelog().location().replace("file:", "")))) {
      return all.filter(file -> file.toString().endsWith(".parquet")).toList();
    }
  }

  /** Returns the keys and values in every file of the changelog's folder, listed or not. */
  private String storedBytes() throws IOException {
    Table schema = changelog();
    StringBuilder all = new StringBuilder();
    for (Path file : dataFiles()) {
      try (CloseableIterable<Record> rows =
          FormatModelRegistry.<Record, Object>readBuilder(
                  FileFormat.PARQUET, Record.class, schema.io().newInputFile(file.toString()))
              .project(schema.schema().select("kafka_key", "kafka_value"))
              .build()) {
        rows.forEach(
            row ->
                Stream.of(row.get(0), row.get(1))
                    .filter(Objects::nonNull)
                    .forEach(bytes -> all.append(Lake.text((ByteBuffer) bytes))));
      }
    }
    return all.toString();
  }

  private ChangelogReader writer() {
    return writer(() -> Instant.now().plus(ahead), true);
  }

  /** A replica's reader of the topic, whose maintenance runs on the calling thread. */
  private ChangelogReader writer(InstantSource clock, boolean maintains) {
    return new ChangelogReader(
        source(),
        new ChangelogReader.Resources(
            new PayloadEncoders(new SchemaRegistry(Optional.empty()), true),
            new ParquetResources(0),
            Optional.of(maintains ? Runnable::run : step -> {}),
            clock),
        new TablePlanner(
            new PlanResources(
                new PlanStore(Optional.empty(), table.table()::io, false), Runnable::run),
            false));
  }

  private void load(ChangelogReader reader, Catalog catalog) {
    reader.read(catalog, lake.catalog.loadTable(tableId));
  }
}
