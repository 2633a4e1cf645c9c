package dev.thaw.integration.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiveServer;
import dev.thaw.app.server.SqlViews;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A record that has left Kafka leaves the scratch files within its topic's erase-within. */
class ScratchErasureTest extends SqlFixture {
  private static final String SECRET = "Zebulon";

  private final TestTopic topic = kafka.newTopic("forgotten", 1);
  private Duration ahead = Duration.ZERO;
  private ScratchFolder scratch;
  private ViewCatalog views;

  @AfterEach
  void closeViews() {
    views.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"hotset", "merged"})
  void withNoFurtherLoadAndAQueryThatOutlivesItsFilesFails(String view) throws IOException {
    open("8m");
    Table table = load(view);
    assertThat(filesWithTheSecret()).isNotEmpty();
    topic.deleteBefore(1);

    ahead = Duration.ofMinutes(8);
    scratch.sweep();
    assertThat(files()).isEmpty();
    assertThatThrownBy(() -> Engine.records(table)).isInstanceOf(NotFoundException.class);
  }

  /** With 7d, sql.keep-scratch decides how long files stay. */
  @ParameterizedTest
  @ValueSource(ints = {8, 7 * 24 * 60})
  void aFileThatOtherRowsKeepInUseIsNotCopiedWithIt(int minutes) throws IOException {
    open(minutes + "m");
    load("hotset");
    assertThat(filesWithTheSecret()).isNotEmpty();
    topic.deleteBefore(1);

    Duration limit = Duration.ofMinutes(Math.min(minutes, 240));
    while (ahead.compareTo(limit) < 0) {
      assertThat(SeenRecord.offsets(Engine.records(load("hotset")))).containsExactly(1L, 2L);
      ahead = ahead.plus(limit.dividedBy(10));
      scratch.sweep();
    }
    assertThat(filesWithTheSecret()).isEmpty();
  }

  @Test
  void alsoFromWhatAnEngineWroteBeforeItsCommitWasRefused() throws IOException {
    open("8m");
    Path refused =
        Path.of(URI.create(load("coldset").properties().get("write.data.path") + "/0.parquet"));
    Files.createDirectories(refused.getParent());
    Files.writeString(refused, SECRET);

    scratch.sweep();
    assertThat(refused).exists();
    ahead = Duration.ofMinutes(8);
    scratch.sweep();
    assertThat(refused).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterACrashByAThawThatKnowsNeitherTheTopicNorSql(boolean onlyArchives) throws Exception {
    open("8s");
    load("hotset");
    assertThat(filesWithTheSecret()).isNotEmpty();
    thaw.reconfigure().entry("pattern: none, archive: {}").with("sql: false");

    try (AutoCloseable running = restart(onlyArchives)) {
      await().atMost(Duration.ofSeconds(8)).ignoreExceptions().until(() -> files().isEmpty());
    }
  }

  private AutoCloseable restart(boolean onlyArchives) {
    return onlyArchives
        ? ArchiveServer.start(thaw.config(), new ArchiverContext.Listener() {})
        : thaw.start();
  }

  private void open(String eraseWithin) {
    thaw.topic(topic, "archive: {erase-within: %s}".formatted(eraseWithin)).archive();
    // So that a search can see into the files.
    thaw.table(topic)
        .updateProperties()
        .set(TableProperties.PARQUET_COMPRESSION, "uncompressed")
        .commit();
    send(topic, SECRET, "a", "b");
    ThawConfig config = thaw.config();
    scratch =
        new ScratchFolder(
            config.sql().scratch(),
            config.sql().keep(),
            () -> CatalogFactory.openFiles(config.catalog()),
            () -> Instant.now().plus(ahead));
    views = SqlViews.open(config, scratch);
  }

  private Table load(String view) {
    return views.loadTable(TableIdentifier.of(view, Engine.name(topic)));
  }

  private List<Path> filesWithTheSecret() throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path file : files()) {
      if (Files.readString(file, ISO_8859_1).contains(SECRET)) {
        found.add(file);
      }
    }
    return found;
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(thaw.folder.resolve("warehouse/thaw.scratch"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
