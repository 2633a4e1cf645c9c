package dev.thaw.storage.table.diff;

import java.util.List;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * When a table's recent commits were made, by its log of metadata files. Only that log shows that
 * several snapshots were one transaction, as the delete and the append of PyIceberg's overwrite
 * are.
 */
public record CommitTimes(List<Long> millis) {
  public static CommitTimes of(Table table) {
    return new CommitTimes(
        ((HasTableOperations) table)
            .operations().current().previousFiles().stream()
                .map(TableMetadata.MetadataLogEntry::timestampMillis)
                .toList());
  }

  /**
   * Whether the snapshots of these times came in one commit. It is false if the log is too short.
   */
  public boolean areOneCommit(long earlier, long later) {
    return millis.stream().anyMatch(time -> time < earlier)
        && millis.stream().noneMatch(time -> time == earlier || (time > earlier && time < later));
  }
}
