package dev.thaw.storage.archive.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.ArchiveFixture;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.junit.jupiter.api.Test;

class ArchiveTableTest extends ArchiveFixture {
  @Test
  void aLostRaceIsNoFailureOfTheCatalog() {
    archive(KEEP);
    for (int race = 0; race < 5; race++) {
      catalog.aroundNextCommit(
          commit -> {
            throw new CommitFailedException("another archiver was first");
          });
    }

    open(catalog).raiseFence(7);
    assertThat(open(real).fence()).isEqualTo(7);
  }
}
