package dev.thaw.storage.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LedgerTest {
  private static final Entry.Terms TERMS =
      new Entry.Terms("uuid", "append-order", 1, "topic", Map.of());

  @Test
  void ofTwoProposalsFromTheSameEntryOnlyTheFirstLands(@TempDir Path folder) throws IOException {
    try (Lake lake = new Lake(folder)) {
      Ledger one = new Ledger(Namespace.of("coldset"), "topic");
      Ledger other = new Ledger(Namespace.of("coldset"), "topic");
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
  void topicsWithTheSameTableNameHaveLedgersOfTheirOwn() {
    assertThat(
            Stream.of("a_b", "a.b", "A_b")
                .map(topic -> new Ledger(Namespace.of("coldset"), topic).id().name()))
        .containsExactly("thaw_ledger_a_b", "thaw_ledger_a_b_00017215", "thaw_ledger_a_b_0000ffe4");
  }

  private static Entry endingAt(long end) {
    return new Entry(TERMS, 1, 1, List.of(end), List.of(), List.of(), List.of(), List.of());
  }
}
