package dev.thaw.storage.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.KeyedFileIO;
import dev.thaw.storage.StandInCatalog;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.archive.maintain.TableMaintenance;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.io.InputFile;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A REST catalog hands out storage keys that expire, and names no endpoint for new ones. */
class VendedKeysTest extends ArchiveFixture {
  private static final Duration SHORT = Duration.ofMillis(600);

  private final List<String> keys = new CopyOnWriteArrayList<>();
  private StandInCatalog server;
  private Catalog rest;

  @BeforeEach
  void archiveAndVend() throws IOException {
    topic.append(5);
    archive(KEEP);
    server = new StandInCatalog(real);
    server.tableConfig = this::newKey;
    catalogSettings = server.settings();
    rest = CatalogFactory.open(catalogSettings);
  }

  @AfterEach
  void stop() {
    CatalogFactory.close(rest);
    server.close();
  }

  @Test
  void anIdleTableIsReplayedAfterItsKeysExpiredUnannounced() {
    try (ReplayService history = history()) {
      ReplaySnapshot view = TestTable.view(history);
      expireKeys();

      soon()
          .ignoreExceptions()
          .untilAsserted(
              () -> assertThat(TestTable.replay(view, 0, 5, 1 << 20)).isEqualTo(topic.read()));
    }
  }

  @Test
  void maintenanceNeverFailsOnKeysThatSayWhenTheyExpire() {
    smallCommits(10, () -> {});
    Instant expiry = vendShortKeys();
    TableMaintenance maintenance =
        new TableMaintenance(
            open(rest), MaintenanceSettings.DEFAULTS, 128 << 20, Optional.empty(), clock);
    expireKeysAt(expiry);

    maintenance.finish(Set.of(0));
    assertThat(files()).hasSize(1);
    assertThat(offsets()).isEqualTo(range(0, 15));
  }

  @Test
  void filesAndTransactionsFromBeforeTheExpiryGoOn() throws IOException {
    Instant expiry = vendShortKeys();
    Table table = rest.loadTable(ID);
    InputFile file = table.io().newInputFile(firstFile());
    Transaction transaction = table.newTransaction();
    expireKeysAt(expiry);

    try (InputStream in = file.newStream()) {
      assertThat(in.readAllBytes()).isEqualTo(firstFileBytes());
    }
    transaction.newDelete().deleteFile(firstFile()).commit();
    transaction.commitTransaction();
    assertThat(offsets()).isEmpty();
  }

  @Test
  void goodKeysCostNoRequestAndOutlastTheCatalog() {
    Instant expiry = vendShortKeys();
    InputFile due = rest.loadTable(ID).io().newInputFile(firstFile());
    server.tableConfig = this::newKey;
    rest.invalidateTable(ID);
    InputFile fresh = rest.loadTable(ID).io().newInputFile(firstFile());
    soon().until(() -> Instant.now().isAfter(expiry));
    server.requests.clear();
    server.beforeRequest =
        request -> {
          throw new ForbiddenException("down");
        };

    assertThat(fresh.exists()).isTrue();
    assertThat(server.requests).isEmpty();
    assertThat(due.exists()).isTrue();
    assertThat(server.requests).isNotEmpty();
  }

  @Test
  void theKeysOfAnotherTableOfThatNameAreNotTaken() {
    Instant expiry = vendShortKeys();
    InputFile file = rest.loadTable(ID).io().newInputFile(firstFile());
    var schema = table().schema();
    real.dropTable(ID, false);
    real.createTable(ID, schema);
    expireKeysAt(expiry);

    assertThatThrownBy(file::exists).hasMessage("the token has expired");
  }

  @Test
  void aClientIsClosedOnceItsKeysAreReplacedAndItsLastStreamIsGone() throws IOException {
    Table table = rest.loadTable(ID);
    InputFile file = table.io().newInputFile(firstFile());
    expireKeys();
    Instant expiry = vendShortKeys();
    soon().ignoreExceptions().until(file::exists);
    String second = keys.get(keys.size() - 1);

    InputStream in = file.newStream();
    server.tableConfig = this::newKey;
    soon().until(() -> Instant.now().isAfter(expiry) && file.exists() && keys.size() > 2);
    collectGarbage();
    assertThat(in.readAllBytes()).isEqualTo(firstFileBytes());
    in.close();
    in = null;

    soon()
        .untilAsserted(
            () -> {
              collectGarbage();
              assertThat(KeyedFileIO.OPEN).extracting(KeyedFileIO::key).doesNotContain(second);
            });
    assertThat(file.exists()).isTrue();
    CatalogFactory.close(rest);
    soon().until(() -> KeyedFileIO.OPEN.stream().noneMatch(io -> keys.contains(io.key())));
  }

  /** Iceberg looks for tables that are gone when it loads one. */
  private void collectGarbage() {
    System.gc();
    rest.loadTable(ID);
  }

  private byte[] firstFileBytes() throws IOException {
    return Files.readAllBytes(SyncingFileIO.localPath(firstFile().location()));
  }

  private Map<String, String> newKey() {
    String key = UUID.randomUUID().toString();
    keys.add(key);
    return Map.of(KeyedFileIO.KEY, key);
  }

  private Instant vendShortKeys() {
    Instant expiry = Instant.now().plus(SHORT);
    server.tableConfig =
        () -> {
          Map<String, String> config = new HashMap<>(newKey());
          config.put("s3.session-token-expires-at-ms", String.valueOf(expiry.toEpochMilli()));
          return config;
        };
    return expiry;
  }

  private void expireKeysAt(Instant expiry) {
    soon().until(() -> Instant.now().isAfter(expiry));
    expireKeys();
    server.tableConfig = this::newKey;
  }

  private void expireKeys() {
    KeyedFileIO.EXPIRED.addAll(keys);
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(15));
  }
}
