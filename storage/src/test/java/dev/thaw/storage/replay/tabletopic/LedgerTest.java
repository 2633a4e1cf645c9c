package dev.thaw.storage.replay.tabletopic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.Lake;
import dev.thaw.storage.StandInCatalog;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberSpan;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LedgerTest {
  private static final LedgerEntry.FixedSettings TERMS =
      new LedgerEntry.FixedSettings("uuid", "append-order", 1, "topic", Map.of());

  @Test
  void ofTwoProposalsFromTheSameEntryOnlyTheFirstLands(@TempDir Path folder) throws IOException {
    try (Lake lake = new Lake(folder)) {
      LedgerTable one = ledger("topic");
      LedgerTable other = ledger("topic");
      for (long round = 0; round < 2; round++) {
        assertThat(one.read(lake.catalog)).isEqualTo(other.read(lake.catalog));

        one.propose(lake.catalog, endingAt(round));
        other.propose(lake.catalog, endingAt(99));

        assertThat(other.read(lake.catalog)).contains(endingAt(round));
      }
      try (Stream<Path> files = Files.walk(folder)) {
        assertThat(files.filter(file -> file.toString().endsWith(".parquet")))
            .as("the loser's are removed")
            .hasSize(2);
      }
    }
  }

  @Test
  void aCatalogThatChoosesNoLocationIsToldTheNamespaces(@TempDir Path folder) throws IOException {
    try (Lake lake = new Lake(folder);
        StandInCatalog server = new StandInCatalog(lake.catalog)) {
      server.beforeCreate = StandInCatalog::asGlue;
      Catalog rest = CatalogFactory.open(server.settings());
      ledger("topic").propose(rest, endingAt(1));
      CatalogFactory.close(rest);

      assertThat(ledger("topic").read(lake.catalog)).contains(endingAt(1));
    }
  }

  @Test
  void topicsWithTheSameTableNameHaveLedgersOfTheirOwn() {
    assertThat(Stream.of("a_b", "a.b", "A_b").map(topic -> ledger(topic).id().name()))
        .containsExactly("thaw_ledger_a_b", "thaw_ledger_a_b_00017215", "thaw_ledger_a_b_0000ffe4");
  }

  @Test
  void aCommitThatLandedButWasReportedAsFailedKeepsItsFiles(@TempDir Path folder) {
    try (Lake lake = new Lake(folder)) {
      ledger("topic").propose(lake.catalog, endingAt(1));
      Catalog misreporting =
          new InterceptingCatalog(
              lake.catalog,
              commit -> {
                commit.run();
                throw new CommitFailedException("it did land");
              });
      LedgerTable ledger = ledger("topic");
      ledger.read(misreporting);

      ledger.propose(misreporting, endingAt(2));

      assertThat(ledger("topic").read(lake.catalog)).contains(endingAt(2));
    }
  }

  @Test
  void oldEntriesAreRemoved(@TempDir Path folder) throws IOException {
    try (Lake lake = new Lake(folder)) {
      LedgerTable ledger =
          new LedgerTable(
              Namespace.of("coldset"),
              "topic",
              InstantSource.offset(InstantSource.system(), Duration.ofHours(1)));
      for (long end = 0; end < 22; end++) {
        ledger.read(lake.catalog);
        ledger.propose(lake.catalog, endingAt(end));
      }

      assertThat(ledger("topic").read(lake.catalog)).contains(endingAt(21));
      try (Stream<Path> files = Files.walk(folder)) {
        assertThat(files.filter(file -> file.toString().endsWith(".parquet")))
            .hasSizeBetween(12, 13);
      }
    }
  }

  @Test
  void aCommitWritesALongListOfFilesOnlyOnceItHasChangedMuch(@TempDir Path folder) {
    try (Lake lake = new Lake(folder)) {
      LedgerTable writer = ledger("topic");
      LedgerTable reader = ledger("topic");
      List<String> lists = new ArrayList<>();
      for (int first : new int[] {0, 1, 2, 500}) {
        LedgerEntry entry = withFiles(first, first + 1000);
        writer.read(lake.catalog);
        writer.propose(lake.catalog, entry);

        assertThat(reader.read(lake.catalog)).contains(entry);
        assertThat(ledger("topic").read(lake.catalog)).contains(entry);
        lists.add(
            lake.catalog.loadTable(writer.id()).currentSnapshot().summary().get("added-records"));
      }
      assertThat(lists).as("rows written").containsExactly("2", "1", "1", "2");

      new LakeTable(lake.catalog.loadTable(writer.id())).compact();
      writer.read(lake.catalog);
      writer.propose(lake.catalog, withFiles(501, 1501));
      assertThat(reader.read(lake.catalog)).contains(withFiles(501, 1501));
    }
  }

  @Test
  void theRowsHaveTheDocumentedFormat() throws IOException {
    NumberedFile rewritten =
        new NumberedFile("b", 3, "1-b", -1, List.of(new NumberSpan(0, 9, 2)), "00ff", "2-c");
    List<NumberedFile> listed = withFiles(0, 2).files();
    LedgerEntry entry = endingAt(10).withFiles(List.of(listed.get(1), rewritten));
    String list =
        """
        {"file-list":[\
        {"location":"0000","rows":1,"id":"0-a","first":0,"spans":[],"deletes":"","deleted-id":""},\
        {"location":"0001","rows":1,"id":"0-a","first":1,"spans":[],"deletes":"","deleted-id":""}]}\
        """;
    String row =
        """
        {"terms":{"table-uuid":"uuid","offsets":"append-order","partitions":1,"source-topic":"topic","records":{}},\
        "snapshot":1,"snapshot-time":1,"ends":[10],"shapes":[],"segments":[],\
        "files":[{"location":"b","rows":3,"id":"1-b","first":-1,"spans":[{"min":0,"max":9,"rows":2}],"deletes":"00ff","deleted-id":"2-c"}],\
        "listed":2,"unlisted":["0000"]}\
        """;

    assertThat(LedgerJson.listRow(listed)).isEqualTo(list);
    assertThat(LedgerJson.entryRow(entry, listed)).contains(row);
    assertThat(LedgerJson.parse(row, LedgerJson.parseList(list)).entry()).isEqualTo(entry);
  }

  @Test
  void aLaterVersionIsRefused(@TempDir Path folder) {
    try (Lake lake = new Lake(folder)) {
      ledger("topic").propose(lake.catalog, endingAt(1));
      lake.catalog
          .loadTable(ledger("topic").id())
          .updateProperties()
          .set("thaw.ledger-version", "3")
          .commit();

      assertThatThrownBy(() -> ledger("topic").read(lake.catalog))
          .hasMessageContaining("Upgrade Thaw");
    }
  }

  private static LedgerEntry withFiles(int from, int to) {
    return endingAt(to)
        .withFiles(
            IntStream.range(from, to)
                .mapToObj(
                    n -> new NumberedFile("%04d".formatted(n), 1, "0-a", n, List.of(), "", ""))
                .toList());
  }

  private static LedgerTable ledger(String topic) {
    return new LedgerTable(Namespace.of("coldset"), topic, InstantSource.system());
  }

  private static LedgerEntry endingAt(long end) {
    return new LedgerEntry(TERMS, 1, 1, List.of(end), List.of(), List.of(), List.of());
  }
}
