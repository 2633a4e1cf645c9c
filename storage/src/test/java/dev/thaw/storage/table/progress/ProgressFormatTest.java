package dev.thaw.storage.table.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ProgressFormatTest {
  /** These are stored in users' tables, so they must never change. */
  @Test
  void hasTheDocumentedForm() {
    Map<Integer, OffsetCoverage> partitions =
        Map.of(
            0,
                new OffsetCoverage(
                    0, 1200, 3, 1199, List.of(new Range(100, 250), new Range(300, 301)), List.of()),
            1, new OffsetCoverage(0, 900, 3, 800, List.of(), List.of(new Range(800, 900))),
            4, OffsetCoverage.startingAt(70));
    Map<String, String> text =
        Map.of(
            "thaw.archive.ends", "1200,900,-*2,70",
            "thaw.archive.starts", "0*2,-*2,70",
            "thaw.archive.epochs", "3*2,-*2,-1",
            "thaw.archive.trailing-gaps", "1,100,-*2,0",
            "thaw.archive.holes", "0:100-249,0:300-300",
            "thaw.archive.unverified", "1:800-899");

    assertThat(ProgressFormat.write(partitions)).isEqualTo(text);
    assertThat(ProgressFormat.read(text)).isEqualTo(partitions);
  }

  @Test
  void staysSmallAtAThousandPartitions() {
    Random random = new Random(1);
    Map<Integer, OffsetCoverage> partitions = new HashMap<>();
    for (int partition = 0; partition < 1000; partition++) {
      long end = random.nextInt(1_000_000_000);
      partitions.put(
          partition, OffsetCoverage.startingAt(0).advancedTo(end, random.nextInt(10), end));
    }
    Map<String, String> text = ProgressFormat.write(partitions);

    assertThat(text.toString().length()).isLessThan(13_000);
    assertThat(ProgressFormat.read(text)).isEqualTo(partitions);
  }

  @Test
  void damageIsNamedAndNeverReadAsNothingArchived() {
    assertThatThrownBy(() -> ProgressFormat.read(Map.of("thaw.archive.ends", "12x")))
        .hasMessageContaining("thaw.archive.ends");
    assertThatThrownBy(() -> ProgressFormat.read(Map.of("thaw.archive.ends", "12")))
        .hasMessageContaining("thaw.archive.starts");
  }
}
